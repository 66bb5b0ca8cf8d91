package batch

// unbounded passes on what arrives, in order, and never makes the sender wait. It closes its result after in is closed.
func unbounded[T any](in <-chan T) <-chan T {
	out := make(chan T)
	go func() {
		defer close(out)
		var waiting []T
		for in != nil || len(waiting) > 0 {
			var offer chan<- T
			var first T
			if len(waiting) > 0 {
				offer, first = out, waiting[0]
			}
			select {
			case item, open := <-in:
				if open {
					waiting = append(waiting, item)
				} else {
					in = nil
				}
			case offer <- first:
				clear(waiting[:1])
				waiting = waiting[1:]
			}
		}
	}()
	return out
}
