package estimate

// Silently makes a single pass that nobody has asked for. It prints nothing, and ends before any effect that it could not take back.
func Silently(run func(*Pass) Ending) *Report { return variation{repeated: true}.play(run) }
