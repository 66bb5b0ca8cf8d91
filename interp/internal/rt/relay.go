package rt

import (
	"errors"
	"reflect"
	"sync"
	"time"

	"gokernel/interp/internal/source"
)

// A relay lets a goroutine call a library that works on goroutines of its own, as if it had none.
// Their callbacks are passed to the caller, and their first failure becomes the caller's.
type relay struct {
	caller *goroutine
	name   string          // of the library's function
	at     source.Position // where that was called
	heeded int32           // the caller's, at that time
	calls  chan func()
	over   signal // by a failure, or when the caller leaves

	mu      sync.Mutex
	helpers map[*goroutine]bool
	failure Outcome
	halfway bool // whether an interrupt has cut a callback short
}

func newRelay(caller *goroutine, name string) *relay {
	r := &relay{caller: caller, name: name, at: caller.started, heeded: caller.heeded, calls: make(chan func()), over: newSignal(), helpers: map[*goroutine]bool{}}
	if caller.top != nil {
		r.at = caller.top.Here()
	}
	return r
}

func (r *relay) isOver() bool { return r.over.Err() != nil }

// serve runs work on another goroutine, and makes the calls that are passed meanwhile.
// To an interrupt they are the iterations of a loop, so it stops between two if it can.
func (r *relay) serve(work func()) {
	g, finished := r.caller, make(chan struct{})
	cancelled := g.next(g.brake.requested).Done()
	if g.top != nil {
		cancelled = g.top.cancelled()
	}
	defer r.end()
	r.help(work, func(bool) { close(finished) })
	for running := true; running && !r.isOver(); {
		select {
		case <-cancelled:
			g.stop()
		default:
		}
		select {
		case call := <-r.calls:
			r.callBack(call)
		case <-finished:
			running = false
		case <-r.over.Done():
		case <-cancelled:
		}
	}
	r.mu.Lock()
	failure := r.failure
	r.mu.Unlock()
	Adopt(failure)
}

func (r *relay) callBack(call func()) {
	g, returned := r.caller, false
	if g.within == nil && !g.top.inLoop() {
		g.within = &r.at
		defer func() { g.within = nil }()
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.halfway = r.halfway || !returned
	}()
	call()
	returned = true
}

// pass has the caller make a call, unless the relay is over.
func (r *relay) pass(call func()) {
	ended := make(chan struct{})
	passed := func() {
		defer close(ended)
		call()
	}
	select {
	case r.calls <- passed:
		<-ended
	case <-r.over.Done():
	}
}

// passAside is pass for a call that may run beside others.
func (r *relay) passAside(call func()) {
	if r.isOver() {
		return
	}
	hook, ended := r.caller.hook, make(chan struct{})
	if p := paused.Load(); hook != nil && p != nil {
		hook = p.hook // whose children are the callbacks of compiled code
	}
	g := r.caller.cell.enrol(r.at, Call{Function: reflect.ValueOf(call)}, r.caller, hook)
	if g != nil {
		g.within = &r.at
	}
	r.start(g, func(bool) { close(ended) })
	<-ended
}

// help runs some of the library's own work on a new goroutine, from which it can call lowered code.
func (r *relay) help(work func(), done func(returned bool)) {
	r.start(r.caller.cell.enrol(source.Position{}, Call{Function: reflect.ValueOf(work)}, r.caller, r.caller.hook), done)
}

// start takes nil for a goroutine that a hook has refused.
func (r *relay) start(g *goroutine, done func(returned bool)) {
	if g == nil {
		r.fail(Outcome{Stopped: &Stopped{}})
		done(false)
		return
	}
	r.mu.Lock()
	r.helpers[g] = true
	r.mu.Unlock()
	g.start(func() {
		if g.outcome == (Outcome{}) && !g.returned {
			g.outcome.Panic = &Panic{Value: errors.New("a callback of " + r.name + " called runtime.Goexit")}
		}
		failed := g.outcome != (Outcome{})
		if failed {
			r.fail(g.outcome)
		}
		r.mu.Lock()
		delete(r.helpers, g)
		r.mu.Unlock()
		done(!failed)
	})
}

func (r *relay) fail(outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == (Outcome{}) {
		r.failure = outcome
	}
	r.halfway = r.halfway || outcome.Stopped != nil
	r.over.raise()
}

// end gives the helpers a while to stop, since the caller may go on to use what they do.
func (r *relay) end() {
	r.over.raise()
	for deadline := time.Now().Add(2 * grace); r.stopHelpers() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Microsecond)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = Outcome{} // it may hold tensors
	stopped := r.caller.outcome.Stopped
	if stopped == nil || r.caller.heeded == r.heeded {
		return
	}
	if stopped.Unfinished == &r.at {
		stopped.Unfinished = r.caller.top.outermostLoop()
	}
	for g := range r.helpers {
		r.halfway = r.halfway || g.number != 0
	}
	if r.halfway {
		stopped.noteCallback(r.name)
	}
}

// stopHelpers reports whether there are any.
func (r *relay) stopHelpers() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	roster.Lock()
	defer roster.Unlock()
	for g := range r.helpers {
		g.brake.raiseTo(1)
	}
	return len(r.helpers) > 0
}
