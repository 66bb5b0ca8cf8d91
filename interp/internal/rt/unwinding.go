package rt

import (
	"sync/atomic"
	"time"
)

// A deferred Done, close or send tells of a goroutine's end before anyone knows whether its panic will be
// recovered. So whoever hears of it waits to see, and does not go on with the results of a goroutine that has failed.

// These limit the wait for a goroutine that is running, and for one that is waiting, perhaps for the same caller.
const (
	unwindingPatience = time.Second
	idlePatience      = 100 * time.Millisecond
)

// unwinding counts the goroutines whose flag of that name is set.
var unwinding atomic.Int32

// setUnwinding says whether g is running deferred calls for a panic that none has recovered yet.
func (g *goroutine) setUnwinding(is bool) {
	if !g.fatal || g.unwinding.Swap(is) == is {
		return
	}
	g.awaited.Store(false)
	if is {
		unwinding.Add(1)
	} else {
		unwinding.Add(-1)
	}
}

// heedFailure follows a channel operation, or a wait for other goroutines.
func (f *Frame) heedFailure() {
	g := f.goroutine
	p := g.program.Load()
	if p == nil || g.heeded > 0 || g.unwinding.Load() {
		return
	}
	p.awaitUnwinding(false)
	if p.failed.Load() && g.cell != detached {
		roster.Lock()
		p.interrupt(1) // which fail may not have got to yet
		roster.Unlock()
		f.stop(false)
	}
}

// awaitUnwinding waits until the program's panics have been recovered or have failed it.
// One that has outlasted a wait is waited for again only at the program's end.
func (p *program) awaitUnwinding(atEnd bool) {
	if unwinding.Load() == 0 {
		return
	}
	for start := time.Now(); !p.failed.Load() && p.isUnwinding(time.Since(start), atEnd); {
		time.Sleep(50 * time.Microsecond)
	}
}

func (p *program) isUnwinding(waited time.Duration, atEnd bool) (is bool) {
	roster.Lock()
	defer roster.Unlock()
	for g := range roster.members {
		switch {
		case !g.unwinding.Load(), g.program.Load() != p, g.awaited.Load() && !atEnd:
		case waited > unwindingPatience, waited > idlePatience && g.idle.Load():
			g.awaited.Store(true)
		default:
			is = true
		}
	}
	return is
}
