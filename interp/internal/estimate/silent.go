package estimate

// Silently makes a single pass that nobody has asked for. It prints nothing, and ends before any effect that it could not take back.
func Silently(run func(*Pass) Ending) *Report {
	p := &Pass{variation: variation{repeated: true}}
	var r Report
	quietly(func() {
		ending := run(p)
		p.record(func(shown *Report) { r = *shown })
		r.Ending = ending
	})
	r.Partial = r.partial()
	return &r
}
