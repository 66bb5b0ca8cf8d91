package rt

import (
	"fmt"
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
)

// Panic is a panic and where it began.
type Panic struct {
	Value any
	Trace []Caller
	// Locals are the tensors that frames held at that moment, if the engine failed.
	Locals []Local
	// Growing is the running loop that had grown most by then, or nil.
	Growing *GrowingLoop
	// Mixed is what the rollback after a failed flush could not put back.
	Mixed Mixed

	rollback     *rollback // on its way from a frame to its caller
	midIteration bool      // it began in a loop, and there is no rollback
}

// execute runs a frame's code. Each frame recovers a panic and raises it again, which lets it run its
// deferred calls, and keeps unwinding linear in the depth, which it is not in the interpreter alone.
func (f *Frame) execute(args []reflect.Value) (results []reflect.Value) {
	defer f.runDeferred(false) // any are left only if the goroutine is exiting
	if !f.catch(func() { results = f.function.Code(args) }) {
		return results[:f.function.Type.NumOut()]
	}
	f.RunDefers()
	if f.results == nil {
		return zeroResults(f.function.Type)
	}
	for _, pointer := range f.results {
		results = append(results, pointer.Elem())
	}
	return results
}

// catch runs body. If that panics, the panic becomes the frame's.
func (f *Frame) catch(body func()) (caught bool) {
	defer func() {
		value := recover()
		if value == nil {
			f.endLightCalls()
			return
		}
		f.Direct = false
		f.goroutine.handover.end()
		f.function.Private.Share(reflect.ValueOf([1]any{value}))
		f.panic, caught = f.goroutine.identify(value, f.goroutine.top), true
		f.endLightCalls()
		if len(f.deferred) > 0 {
			f.goroutine.setUnwinding(true)
		}
		f.rollback, f.panic.rollback = f.rollback.then(f.panic.rollback), nil
	}()
	body()
	return false
}

// identify returns the Panic that a callee has just raised again, or else starts one at f.
func (g *goroutine) identify(value any, f *Frame) *Panic {
	raised := g.raised
	g.raised = nil
	// Comparing as reflect values is comparing the interfaces' words, which works for every type.
	if raised != nil && reflect.ValueOf(raised.Value) == reflect.ValueOf(value) {
		return raised
	}
	p := &Panic{Value: value, Trace: f.traceback(), rollback: g.rollbackFor(value)}
	p.midIteration = p.rollback == nil && f.mayBeIterating()
	switch value.(type) {
	case *engine.ComputeError, *memory.OutOfMemoryError:
		p.Locals, p.Growing = f.allLocals(), f.growingLoop()
	}
	return p
}

// Call is a function and its arguments, as defer and go evaluate them. A variadic function's last argument is the slice.
type Call struct {
	Function reflect.Value
	Args     []reflect.Value
}

// Run makes the call.
func (c Call) Run() []reflect.Value {
	switch {
	case c.Function.IsNil():
		NilPointer()
	case c.Function.Type().IsVariadic():
		return c.Function.CallSlice(c.Args)
	}
	return c.Function.Call(c.Args)
}

// retained copies the call out of the interpreter's registers, and holds its tensors.
func (c Call) retained() Call {
	kept := Call{Function: Copy(c.Function)}
	for _, arg := range c.Args {
		kept.Args = append(kept.Args, Copy(arg))
	}
	Escape(kept.Args...)
	return kept
}

func (g *goroutine) runRetained(c Call) {
	defer g.pool.Exchange(nil, tensorsIn(c.Args...))
	c.Run()
}

type deferredCall struct {
	Call
	recovers bool
}

// Defer schedules a call for the end of the frame. That may be a caller, for the body of a range over a function.
func (f *Frame) Defer(c Call, recovers bool) {
	g := f.goroutine
	if recovers || g.guarded() {
		g.top.flushPending()
	}
	f.deferred = append(f.deferred, deferredCall{c.retained(), recovers})
	if recovers {
		f.raiseGuard()
	}
}

// Results tells the frame where its results are, for returning them after a recovered panic.
func (f *Frame) Results(pointers []reflect.Value) {
	for _, pointer := range pointers {
		f.results = append(f.results, Copy(pointer))
	}
}

// RunDefers runs the deferred calls, and goes on panicking if none of them recovers.
func (f *Frame) RunDefers() {
	f.runDeferred(true)
	p, r := f.panic, f.rollback
	f.panic, f.rollback = nil, nil
	if p == nil {
		r.discard(f.goroutine.pool)
		return
	}
	p.rollback, f.goroutine.raised = r, p
	panic(p.Value)
}

// runDeferred lets the calls see the failure of pending work, unless the goroutine is exiting.
func (f *Frame) runDeferred(returning bool) {
	for len(f.deferred) > 0 {
		if returning && f.guards > 0 {
			f.catch(f.flushPending)
		}
		last := len(f.deferred) - 1
		next := f.deferred[last]
		f.deferred, f.deferring = f.deferred[:last], true
		if next.recovers {
			f.lowerGuards(1)
		}
		f.catch(func() { f.goroutine.runRetained(next.Call) })
	}
}

// Recover is the built-in recover, called in f.
func (f *Frame) Recover() any {
	deferrer := f.caller.nearest(func(function *Function) bool { return function.Wrapper })
	if deferrer == nil || !deferrer.deferring || deferrer.panic == nil {
		return nil
	}
	value := deferrer.panic.Value
	deferrer.panic = nil
	f.goroutine.setUnwinding(false)
	return value
}

// A runtimeError is a failed check, in the words that compiled Go uses.
type runtimeError string

func (e runtimeError) Error() string { return "runtime error: " + string(e) }
func (runtimeError) RuntimeError()   {}

// NilPointer panics as following a nil pointer does.
func NilPointer() { panic(runtimeError("invalid memory address or nil pointer dereference")) }

// NegativeShift panics as a shift by a negative count does.
func NegativeShift() { panic(runtimeError("negative shift amount")) }

// BadIndex panics as an index of any integer type that is out of range does.
func BadIndex(index reflect.Value, length int) {
	if index.CanInt() && index.Int() < 0 {
		panic(runtimeError(fmt.Sprintf("index out of range [%d]", index.Int())))
	}
	panic(runtimeError(fmt.Sprintf("index out of range [%v] with length %d", index, length)))
}
