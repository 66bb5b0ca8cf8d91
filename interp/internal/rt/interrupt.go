package rt

import (
	"cmp"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/memory/alloc"
	"gokernel/interp/internal/source"
)

// Run is one execution of a cell, with the goroutines that it starts.
type Run struct {
	// Estimator is tensor.Estimate on the cell's own goroutine.
	Estimator engine.Estimator

	interrupts  int32 // guarded by the roster's lock
	children    atomic.Int32
	warned      atomic.Bool // of a loop that keeps growing
	onStatement func(int)
	checkpoint  atomic.Pointer[Checkpoint]  // nil unless one is wanted
	exiting     []weak.Pointer[stackMarker] // guarded by the roster's lock

	firstStop  sync.Once
	beforeStop alloc.Stats
	cutShort   atomic.Pointer[source.Position] // a loop whose iteration some goroutine did not finish
}

// detached stands in for a cell where compiled code starts the goroutine. No cell's interrupt reaches it.
var detached = NewRun(nil)

// NewRun prepares a run. It calls onStatement, on the cell's goroutine, after each top-level statement.
func NewRun(onStatement func(number int)) *Run { return &Run{onStatement: onStatement} }

// Start runs a cell's statements on a new goroutine, as a child of the hook if that is not nil.
func (r *Run) Start(statements reflect.Value, hook Hook) <-chan Outcome {
	return r.enrol(source.Position{}, Call{Function: statements}, nil, hook).startProgram()
}

// Interrupt asks the cell and its goroutines to stop: at first only between two iterations of the
// outermost loop, after the grace between those of any loop, and after a second call anywhere.
func (r *Run) Interrupt() {
	roster.Lock()
	defer roster.Unlock()
	r.interrupts++
	for g := range roster.members {
		if g.cell == r {
			g.brake.raiseTo(r.interrupts)
		}
	}
}

// AwaitChildren waits, for a while, until the goroutines that the cell started have ended.
func (r *Run) AwaitChildren(most time.Duration) {
	for deadline := time.Now().Add(most); r.children.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// Stopped says where an interrupt stopped a goroutine.
type Stopped struct {
	Trace []Caller // empty if the goroutine had left its last frame
	// Whole is the loop that it stopped between two iterations of, if there is one.
	Whole *source.Position
	Mixed
	// Callback names the compiled function whose callback was stopped halfway, if there is one.
	Callback string
	// Loop is the outermost loop that was running, if one was, and Iterations is how many it had finished.
	Loop       *source.Position
	Iterations int
	// Allocated and Reserved are the device's figures before anything was released.
	Allocated, Reserved int64
}

// EndIteration is the back edge of a loop that may have made tensors. Computing them here gives every iteration the same plan.
// The loop goes round that many times at most.
func (f *Frame) EndIteration(trips int) {
	if f.accumulating = f.accumulates(trips); !f.accumulating {
		f.atBackEdge = true
		f.Flush()
		f.atBackEdge, f.goroutine.flushedMidway = false, false
	}
	if f.site().Loop == 0 {
		f.Iterations++
	}
	f.goroutine.giveWay()
	if !f.accumulating {
		f.watchGrowth()
		f.Iterate()
	}
}

// accumulates reports whether an inner loop may go on without a flush. The stores of its iterations are
// then put back together, so none may have been committed halfway, and the log must have room for them.
func (f *Frame) accumulates(trips int) bool {
	g := f.goroutine
	if !f.inLoop() || f.site().Timed || f.Stop.Load() != 0 || g.guarded() || tape.Open() {
		return false
	}
	g.settle()
	return !g.flushedMidway && g.undo.budget > plainBudget/2 && g.pool.Accumulates(&f.function.Sites[f.Site], trips)
}

// CatchUp precedes reading the clock, so that the time of an inner loop includes its work.
func (f *Frame) CatchUp() {
	if f.goroutine.pool.HasAccumulated() {
		f.flushPending()
	}
}

// Accumulating reports whether the frame's last iteration left its work for a later flush.
func (f *Frame) Accumulating() bool { return f.accumulating }

// Iterate is a loop's back edge, when an interrupt or a checkpoint may be waiting.
func (f *Frame) Iterate() {
	if f.goroutine.cell.checkpoint.Load() != nil {
		f.offerCheckpoint()
	}
	if f.interrupted() && (f.unfinishedLoop() == nil || f.goroutine.brake.isOverdue()) {
		f.stop(true)
	}
}

// Done follows each top-level statement, whose work is then computed before the next one starts.
func (f *Frame) Done(statement int) {
	f.Flush()
	f.Iterations = 0
	f.goroutine.renewBudget()
	f.goroutine.cell.onStatement(statement)
	if f.interrupted() && f.unfinishedLoop() == nil {
		f.stop(false)
	}
}

// Poll precedes a call. It is no good place to stop, so it waits for a loop or the statement's end while there is hope of one.
func (f *Frame) Poll() {
	brake := f.goroutine.brake
	if f.interrupted() && (brake.interrupts.Load() > 1 || brake.isOverdue() && f.unfinishedLoop() == nil) {
		f.stop(false)
	}
}

// poll is the back edge of a loop in compiled code, such as a backward pass, or follows a job that was interrupted.
func (g *goroutine) poll() {
	if g.deadline().Err() != nil {
		g.abandon()
	}
}

// stopAtEntry treats recursion as a loop.
func (f *Frame) stopAtEntry() {
	f.Poll()
	if !f.interrupted() || !f.goroutine.brake.isOverdue() {
		return
	}
	for caller := f.caller; caller != nil; caller = caller.caller {
		if caller.function == f.function {
			f.stop(false)
		}
	}
}

func (f *Frame) interrupted() bool {
	f.goroutine.awaitCaller()
	return f.goroutine.brake.interrupts.Load() > f.goroutine.heeded
}

// unfinishedLoop is outermostLoop, but counts the loop that started the goroutine too.
func (f *Frame) unfinishedLoop() *source.Position {
	if f.goroutine.within != nil {
		return f.goroutine.within
	}
	return f.outermostLoop()
}

// outermostLoop gives the outermost loop that is mid-iteration in f or its callers, or nil.
func (f *Frame) outermostLoop() *source.Position {
	found := f.outermostInLoop()
	switch caller := found.visible(); {
	case caller == nil:
		return nil
	case caller != found: // the loop is inside a standard function, such as the iterator of a range statement
		return new(caller.at(caller.site().Line))
	}
	return new(found.at(found.site().Loop))
}

func (f *Frame) outermostInLoop() (found *Frame) {
	for ; f != nil; f = f.caller {
		if f.site().Loop != 0 {
			found = f
		}
	}
	return found
}

// countIterations notes how far the outermost loop has got. The frame is in a loop, or at a back edge.
func (s *Stopped) countIterations(f *Frame) {
	if len(s.Trace) > 0 {
		s.Loop, s.Iterations = cmp.Or(f.outermostLoop(), &s.Trace[0].Position), cmp.Or(f.outermostInLoop(), f).Iterations
	}
}

// stop ends the goroutine. Deferred calls run, and recover cannot undo it.
func (f *Frame) stop(betweenIterations bool) {
	stopped := &Stopped{Trace: f.traceback(), Mixed: Mixed{Unfinished: f.unfinishedLoop()}}
	if betweenIterations && len(stopped.Trace) > 0 {
		stopped.Whole = &stopped.Trace[0].Position
	}
	if betweenIterations || f.inLoop() {
		stopped.countIterations(f)
	}
	f.goroutine.exit(stopped)
}

// abandon ends the goroutine for an interrupt that has cut the engine's work short. It gives up whatever is still
// pending, and puts back all that the undo log has before any deferred call runs. The engine must not be locked.
func (g *goroutine) abandon() {
	g.cell.noteFirstStop()
	r := g.afterFlush()
	if r == nil { // what was interrupted was no flush
		g.pool.Discard()
		r = g.afterFlush()
	}
	f, mixed := g.top, r.restore(g.pool)
	if g.outcome != (Outcome{}) { // it was already on its way out
		g.noteMixed(mixed)
		g.exit(nil)
	}
	mixed.Unfinished = cmp.Or(g.within, mixed.Unfinished)
	stopped := &Stopped{Trace: f.traceback(), Mixed: mixed}
	if f.runsLoop() {
		stopped.countIterations(f)
	}
	if mixed.Sentences() == "" {
		stopped.Whole = stopped.Loop
	}
	g.exit(stopped)
}

// exit ends the goroutine for an interrupt. Only its first stop is reported, and none if stopped is nil.
func (g *goroutine) exit(stopped *Stopped) {
	g.heeded = g.brake.interrupts.Load()
	if g.outcome.Stopped == nil && stopped != nil {
		cell := g.cell
		cell.noteFirstStop()
		cell.cutShort.CompareAndSwap(nil, stopped.Unfinished)
		stopped.Unfinished = cmp.Or(stopped.Unfinished, cell.cutShort.Load())
		stopped.Allocated, stopped.Reserved = cell.beforeStop.Allocated, cell.beforeStop.Reserved
		g.outcome.Stopped = stopped
	}
	runtime.Goexit()
}

func (r *Run) noteFirstStop() {
	r.firstStop.Do(func() { r.beforeStop = engine.Current().MainHeap().Stats() })
}

// Interrupts is for the compiler, which an estimate calls on a cell's goroutine. It gives a channel that is closed
// once the caller should call Stop, or nil on any other goroutine.
func Interrupts() <-chan struct{} {
	g := current()
	if g == nil {
		return nil
	}
	return g.next(g.brake.requested).Done()
}

// Stop ends the calling goroutine for an interrupt, if it is one of a cell's.
func Stop() {
	if g := current(); g != nil {
		g.exit(&Stopped{Trace: g.top.traceback()})
	}
}

// cancelled returns a channel that is closed when a wait in f should give way to an interrupt.
func (f *Frame) cancelled() <-chan struct{} {
	g := f.goroutine
	if f.unfinishedLoop() != nil {
		return g.next(g.brake.overdue).Done()
	}
	return g.next(g.brake.requested).Done()
}
