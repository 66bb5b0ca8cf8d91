package rt

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"gokernel/internal/engine"
	"gokernel/interp/internal/source"
)

// grace is how long an interrupt waits for the outermost loop to finish its iteration.
const grace = 200 * time.Millisecond

// Run is one execution of a cell, with the goroutines that it starts.
type Run struct {
	stop        chan struct{} // see Frame.Stop
	interrupts  atomic.Int32
	requested   chan struct{} // closed by the first interrupt
	overdue     chan struct{} // closed when the grace is over
	endGrace    func()
	children    atomic.Int32
	warned      atomic.Bool // of a loop that keeps growing
	onStatement func(int)
}

// detached stands in for a cell where compiled code starts the goroutine. It is never interrupted.
var detached = NewRun(nil)

// NewRun prepares a run. It calls onStatement, on the cell's goroutine, after each top-level statement.
func NewRun(onStatement func(number int)) *Run {
	r := &Run{stop: make(chan struct{}, 1), requested: make(chan struct{}), overdue: make(chan struct{}), onStatement: onStatement}
	r.endGrace = sync.OnceFunc(func() { close(r.overdue) })
	return r
}

// Start runs a cell's statements on a new goroutine.
func (r *Run) Start(statements reflect.Value) <-chan Outcome {
	g, ended := r.newGoroutine(source.Position{}), make(chan Outcome, 1)
	g.start(Call{Function: statements}, func() { ended <- g.outcome })
	return ended
}

// Interrupt asks the cell and its goroutines to stop: at first only between two iterations of the
// outermost loop, after the grace between those of any loop, and after a second call anywhere.
func (r *Run) Interrupt() {
	if r.interrupts.Add(1) > 1 {
		r.endGrace()
		return
	}
	r.stop <- struct{}{}
	close(r.requested)
	time.AfterFunc(grace, r.endGrace)
}

// AwaitChildren waits, for a while, until the goroutines that the cell started have ended.
func (r *Run) AwaitChildren(most time.Duration) {
	for deadline := time.Now().Add(most); r.children.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (r *Run) isOverdue() bool {
	select {
	case <-r.overdue:
		return true
	default:
		return false
	}
}

// Stopped says where an interrupt stopped a goroutine.
type Stopped struct {
	Trace []Caller
	// BetweenIterations is true if the innermost caller is a loop that had just finished an iteration.
	BetweenIterations bool
	// Unfinished is the outermost loop that was mid-iteration, if there was one.
	Unfinished *source.Position
	// Allocated and Reserved are the device's figures before anything was released.
	Allocated, Reserved int64
}

// EndIteration is the back edge of a loop that may have made tensors. Computing them here gives every iteration the same plan.
func (f *Frame) EndIteration() {
	f.Flush()
	f.watchGrowth()
	f.Iterate()
}

// Iterate is a loop's back edge, when an interrupt may be waiting.
func (f *Frame) Iterate() {
	if f.interrupted() && (f.unfinishedLoop() == nil || f.goroutine.cell.isOverdue()) {
		f.stop(true)
	}
}

// Done follows each top-level statement, whose work is then computed before the next one starts.
func (f *Frame) Done(statement int) {
	f.Flush()
	f.goroutine.cell.onStatement(statement)
	if f.interrupted() && f.unfinishedLoop() == nil {
		f.stop(false)
	}
}

// Poll precedes a call. It is no good place to stop, so it waits for a loop or the statement's end while there is hope of one.
func (f *Frame) Poll() {
	cell := f.goroutine.cell
	if f.interrupted() && (cell.interrupts.Load() > 1 || cell.isOverdue() && f.unfinishedLoop() == nil) {
		f.stop(false)
	}
}

// stopAtEntry treats recursion as a loop.
func (f *Frame) stopAtEntry() {
	f.Poll()
	if !f.interrupted() || !f.goroutine.cell.isOverdue() {
		return
	}
	for caller := f.caller; caller != nil; caller = caller.caller {
		if caller.function == f.function {
			f.stop(false)
		}
	}
}

func (f *Frame) interrupted() bool { return f.goroutine.cell.interrupts.Load() > f.goroutine.heeded }

func (f *Frame) unfinishedLoop() (outermost *source.Position) {
	var found *Frame
	for ; f != nil; f = f.caller {
		if f.site().Loop != 0 {
			found = f
		}
	}
	if found == nil {
		return nil
	}
	return new(found.at(found.site().Loop))
}

// stop ends the goroutine. Deferred calls run, and recover cannot undo it.
func (f *Frame) stop(betweenIterations bool) {
	g := f.goroutine
	g.heeded = g.cell.interrupts.Load()
	if g.outcome.Stopped == nil {
		stats, _ := engine.StatsIfOpen()
		g.outcome.Stopped = &Stopped{
			Trace: f.traceback(), BetweenIterations: betweenIterations, Unfinished: f.unfinishedLoop(),
			Allocated: stats.Allocated, Reserved: stats.Reserved,
		}
	}
	runtime.Goexit()
}

// cancelled returns a channel that is closed when a wait in f should give way to an interrupt.
func (f *Frame) cancelled() <-chan struct{} {
	cell := f.goroutine.cell
	switch {
	case f.goroutine.heeded > 0:
		return nil // a deferred call is cleaning up
	case f.unfinishedLoop() != nil:
		return cell.overdue
	}
	return cell.requested
}
