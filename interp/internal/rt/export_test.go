package rt

// Abandon and Midway are for the calling goroutine.
func Abandon()     { current().abandon() }
func Midway() bool { return current().undo.midway != nil }
