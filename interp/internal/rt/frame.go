package rt

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/source"
)

// Frame is one call of a lowered function. The lowered code itself uses the exported fields.
type Frame struct {
	// Site indexes the function's Sites.
	Site int
	// Stop is Alerted once the goroutine has been interrupted.
	Stop *atomic.Int32
	// Logging says that the undo log has room for plain stores. Only the innermost frame's is up to date.
	Logging bool
	// Direct stands for ForgetReferences and CallDirectly, where there is nothing to list or to hand over.
	Direct bool
	// Iterations counts those that the function's outermost running loop has finished. A scalar loop sets it only for an interrupt.
	Iterations int

	function  *Function
	closure   *Closure
	goroutine *goroutine
	caller    *Frame
	depth     int

	calledInLoop bool // whether a caller is in the middle of an iteration
	atBackEdge   bool // whether it is computing the work of an iteration that has ended
	accumulating bool // see Accumulating

	mark   int // the pool's level when the call began
	held   []*engine.Value
	locals map[int]reflect.Value // variables in memory that end with the frame

	referenced int    // the length of the goroutine's references as the call began
	born       uint64 // the serial of the latest container as the call began
	isDirect   bool   // see handover.go

	registers  unsafe.Pointer // of a light call
	live       *Live          // see ReferLater
	liveIn     unsafe.Pointer
	tensorWork int // the goroutine's, when the frame last looked
	watched    int // how many more iterations must not end quietly

	growths map[int]*memory.Growth // by the site of a back edge

	deferred  []deferredCall
	guards    int  // how many of those may recover
	deferring bool // whether a deferred call is running
	results   []reflect.Value
	panic     *Panic
	rollback  *rollback // for a failed flush, unless the frame recovers
}

func (g *goroutine) call(c *Closure, args []reflect.Value) (results []reflect.Value) {
	if g.hook != nil {
		c = g.hook.Call(c, g.top)
	} else if c.Function.Hook != nil {
		panic(ErrForeignFunction)
	}
	f := &Frame{Stop: &g.brake.stop, function: c.Function, closure: c, goroutine: g, caller: g.top}
	f.inherit(g, f.caller.inLoop())
	if f.caller != nil {
		f.depth = f.caller.depth + 1
		if f.depth%depthStep == 0 && g.tooDeep(f.depth) {
			g.overflow()
		}
	}
	f.enter()
	g.setTop(f)
	defer func() { f.leave(results) }()
	if f.Stop.Load() == Alerted {
		f.stopAtEntry()
	}
	all := make([]reflect.Value, 0, 1+len(c.Captured)+len(args))
	return f.execute(append(append(append(all, reflect.ValueOf(f)), c.Captured...), args...))
}

// inherit notes the goroutine's state as a call begins.
func (f *Frame) inherit(g *goroutine, inLoop bool) {
	f.mark, f.tensorWork, f.Logging, f.calledInLoop = g.pool.Mark(), g.tensorWork, g.undo.budget > 0, inLoop
}

// leave releases what the frame holds, and hands its results to the caller's part of the pool.
func (f *Frame) leave(results []reflect.Value) {
	g := f.goroutine
	g.setTop(f.caller)
	if f.caller != nil {
		f.caller.Logging = f.Logging
	}
	f.rollback.restore(g.pool) // there is one only if the goroutine was stopped in a deferred call
	if f.guards > 0 {          // its deferred calls were dropped
		f.lowerGuards(f.guards)
	}
	f.ForgetReferences()
	f.noteTemporaries()
	dropped := f.held
	for _, local := range f.locals {
		f.function.Private.remove(local)
		dropped = appendTensors(dropped, local)
	}
	if !f.isDirect && f.function.Refers && len(results) > 0 {
		f.Share(results)
	}
	g.pool.Exchange(nil, dropped)
	survivors := tensorsIn(results...)
	f.holdUnused(survivors...)
	g.pool.Drain(f.mark, survivors...)
}

// Keep makes the frame hold exactly the tensors in the live values, and releases its temporaries.
// Of those in live parameters it keeps the ones that it holds. The others are borrowed.
func (f *Frame) Keep(live, parameters []reflect.Value) {
	f.goroutine.settle()
	kept := tensorsIn(live...)
	for _, v := range live {
		if v.Kind() == reflect.Slice {
			kept = append(kept, appendElements(nil, v)...) // which leaves kept on the stack
		}
	}
	for _, tensor := range tensorsIn(parameters...) {
		if slices.Contains(f.held, tensor) {
			kept = append(kept, tensor)
		}
	}
	if f.goroutine.guarded() {
		f.goroutine.pool.Exchange(kept, f.held)
	} else {
		f.goroutine.pool.ExchangeLocals(kept, f.held)
	}
	inspection.RLock()
	clear(f.held)
	f.held = append(f.held[:0], kept...)
	inspection.RUnlock()
	f.noteTemporaries()
	f.holdUnused()
	f.goroutine.pool.Drain(f.mark)
}

func (f *Frame) noteTemporaries() {
	if f.goroutine.pool.Mark() > f.mark {
		f.goroutine.undo.sawTensors = true
		f.goroutine.tensorWork++
	}
}

// TakeOver ends the holds of a slice that only this frame can reach. It must be passed to Keep while it is live.
func (f *Frame) TakeOver(slices []reflect.Value) {
	f.goroutine.pool.Exchange(nil, appendElements(nil, slices[0]))
}

// Local makes a variable that does not outlive the frame. It replaces an earlier iteration's, in the same slot.
func (f *Frame) Local(slot int, t reflect.Type) reflect.Value {
	pointer := New(t)
	earlier, ok := f.locals[slot]
	if ok {
		f.function.Private.remove(earlier)
		f.goroutine.pool.Exchange(nil, tensorsIn(earlier))
	}
	f.made(pointer, traits{isLocal: true})
	inspection.RLock()
	defer inspection.RUnlock()
	if f.locals == nil {
		f.locals = map[int]reflect.Value{}
	}
	f.locals[slot] = pointer.Elem()
	return pointer
}

// Flush computes the tensors that are held.
func (f *Frame) Flush() {
	g := f.goroutine
	g.settle()
	var err error
	if f.atBackEdge && !f.inLoop() && !g.undo.coversIteration() {
		err = g.pool.Finish() // going on is the only way to a whole iteration
	} else {
		err = g.pool.Flush()
	}
	if err != nil {
		panic(err)
	}
	g.settle()
	if g.undo.sawTensors { // code that has none soon stops paying for the log
		g.renewBudget()
	}
}

// inLoop reports whether f or a caller is in the middle of an iteration. The frame may be nil.
func (f *Frame) inLoop() bool { return f != nil && (f.calledInLoop || f.site().Loop != 0) }

// runsLoop is inLoop, but also true at the back edge of the outermost loop.
func (f *Frame) runsLoop() bool { return f != nil && f.atBackEdge || f.inLoop() }

// OnThisGoroutine gives the frame for a built-in function that f has deferred or started with go.
// A new goroutine has no frame, and must not touch the pool or the undo log of f's.
func (f *Frame) OnThisGoroutine() *Frame {
	if g := current(); g != f.goroutine {
		g.joinPrivate(f.function.Private)
		return &Frame{function: f.function, goroutine: g}
	}
	return f
}

func (f *Frame) site() Site { return f.function.Sites[f.Site] }

func (f *Frame) at(line int) source.Position {
	return source.Position{Cell: f.function.Cell, Line: line}
}

// nearest is the first frame, from f outwards, whose function is not one to skip.
func (f *Frame) nearest(skip func(*Function) bool) *Frame {
	for f != nil && skip(f.function) {
		f = f.caller
	}
	return f
}

// visible is the nearest frame whose code the user wrote.
func (f *Frame) visible() *Frame {
	return f.nearest(func(function *Function) bool { return function.Wrapper || function.Cell.Hidden })
}

// Caller is one line of a traceback.
type Caller struct {
	source.Position
	Function string // empty for a cell's statements
}

// traceback lists the frames, innermost first.
func (f *Frame) traceback() (trace []Caller) {
	for f = f.visible(); f != nil; f = f.caller.visible() {
		trace = append(trace, Caller{f.at(f.site().Line), f.function.Name})
	}
	return trace
}
