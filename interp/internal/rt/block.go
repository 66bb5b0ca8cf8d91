package rt

// block makes a call that waits in compiled code, such that an interrupt stops the caller. The call
// then goes on without it, and undo gives up whatever the call gains.
func block(call, undo func()) {
	f := Innermost()
	if f == nil {
		call()
		return
	}
	f.goroutine.rest()
	defer f.goroutine.wake()
	if !outlast(f.cancelled(), call, undo) {
		f.stop(false)
	}
}

// Innermost is the calling goroutine's frame, or nil if it is not running lowered code.
func Innermost() *Frame {
	if g := current(); g != nil {
		return g.top
	}
	return nil
}

// outlast makes the call on a goroutine of its own, and reports whether it returned before being cancelled.
func outlast(cancelled <-chan struct{}, call, undo func()) bool {
	returned, abandoned := make(chan any), make(chan struct{})
	go func() {
		failure := panicOf(call)
		select {
		case returned <- failure:
		case <-abandoned:
			if failure == nil {
				undo()
			}
		}
	}()
	select {
	case failure := <-returned:
		if failure != nil {
			panic(failure)
		}
		return true
	case <-cancelled:
		close(abandoned)
		return false
	}
}

func panicOf(call func()) (value any) {
	defer func() { value = recover() }()
	call()
	return nil
}
