package rt

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// This file keeps code that touches no tensor from paying for what it does not use.
//
// A light call is one by a native of a function that neither defers nor starts a call. Its
// frame and its registers are used again, and it does not catch panics. The nearest frame that does ends it.

// A Routine is the code of a function that can be called lightly.
type Routine interface {
	// NewRegisters gives memory whose first word is for the frame.
	NewRegisters() unsafe.Pointer
}

const (
	// ways is how many frames a goroutine keeps for each depth, and spareDepths for how many depths.
	ways        = 8
	spareDepths = 4096
	// mostUnswept is how many containers quiet iterations may make between two sweeps.
	mostUnswept = mostSurvivors / 2
	// watchedIterations is how long a loop's memory is watched for growth after any work with tensors.
	watchedIterations = 1024
)

var lightFunctions atomic.Uint32

// SetLight lets the function be called lightly. A leaf calls no lowered code, and its frame begins only in FailAt.
func (f *Function) SetLight(code Routine, isLeaf bool) {
	f.Light, f.isLeaf, f.way = code, isLeaf, lightFunctions.Add(1)%ways
}

// Call is a call of lowered code that is not light.
func (f *Frame) Call(c *Closure, args []reflect.Value) []reflect.Value {
	return f.goroutine.call(c, args)
}

// Begin starts a light call, and gives its registers. It gives nil if the call cannot be light.
func (f *Frame) Begin(c *Closure) unsafe.Pointer {
	g, function, depth := f.goroutine, c.Function, f.depth+1
	if function.Light == nil || g.hook != nil || function.Hook != nil {
		return nil
	}
	var callee *Frame
	if depth < len(g.spare) {
		callee = g.spare[depth][function.way%ways]
	}
	if callee == nil || callee.function != function {
		callee = g.newLightFrame(function, depth)
	}
	if function.isLeaf {
		f.Direct = false
		g.handover.end()
		return callee.registers
	}
	callee.Site, callee.Iterations, callee.watched = 0, 0, 0
	callee.closure, callee.caller = c, f
	callee.inherit(g, f.calledInLoop || f.site().Loop != 0)
	if depth%depthStep == 0 && g.tooDeep(depth) {
		g.overflow()
	}
	if f.Direct || g.handover.isDue {
		callee.enter()
	} else {
		callee.born, callee.referenced, callee.isDirect = function.Private.serial.Load(), len(g.references), false
	}
	g.setLightTop(callee)
	if f.Stop.Load() == Alerted {
		callee.stopAtEntry()
	}
	return callee.registers
}

// FailAt precedes the panic of a failed check.
func (f *Frame) FailAt(site int) {
	if g := f.goroutine; g.top != f {
		f.caller, f.referenced = g.top, len(g.references)
		f.inherit(g, g.top.inLoop())
		g.setLightTop(f)
	}
	f.Site = site
}

// setLightTop need not wait for Inspect, since the frame that comes or goes holds no tensors of its own.
func (g *goroutine) setLightTop(f *Frame) {
	if g.number == 0 {
		g.top = f
	} else {
		g.setLockedTop(f)
	}
}

func (g *goroutine) setLockedTop(f *Frame) {
	g.topLock.Lock()
	g.top = f
	g.topLock.Unlock()
}

func (g *goroutine) newLightFrame(function *Function, depth int) *Frame {
	f := &Frame{Stop: &g.brake.stop, function: function, goroutine: g, depth: depth, registers: function.Light.NewRegisters()}
	*(**Frame)(f.registers) = f
	if depth < spareDepths {
		for len(g.spare) <= depth {
			g.spare = append(g.spare, [ways]*Frame{})
		}
		g.spare[depth][function.way] = f
	}
	return f
}

// End follows a light call that has returned, unless that is of a leaf.
func (f *Frame) End() {
	if g := f.goroutine; f.HasTemporaries() || len(g.references) > f.referenced {
		f.leave(nil)
	} else {
		g.setLightTop(f.caller)
		f.caller.Logging = f.Logging
	}
	f.closure, f.caller, f.growths, f.live = nil, nil, nil, nil
}

// Return is End for a function that has tensors.
func (f *Frame) Return(results []reflect.Value) {
	f.leave(results)
	clear(f.held)
	f.closure, f.caller, f.growths, f.held, f.locals = nil, nil, nil, f.held[:0], nil
}

// endLightCalls ends those above f, which a panic or an exit has left.
func (f *Frame) endLightCalls() {
	for g := f.goroutine; g.top != f && g.top != nil && g.top.registers != nil; {
		if top := g.top; top.depth < len(g.spare) {
			g.spare[top.depth][top.function.way] = nil // its registers have not been emptied
		}
		g.top.leave(nil)
	}
}

// ReplaceAlike is Replace for a value that has no tensor, and refers to the same containers as the one in
// its place. It reports false, and does nothing, unless the log has no use for the old value.
func (f *Frame) ReplaceAlike(place, value unsafe.Pointer, t reflect.Type, assign func(to, from unsafe.Pointer)) bool {
	g := f.goroutine
	if flushed, _ := g.pool.Flushed(); flushed || paused.Load() != nil || g.coroutine != nil {
		return false
	}
	if isFull := g.undo.incomplete && len(g.undo.entries) >= maxEntries; !isFull && !g.hasAddress(place, t, true) {
		return false
	}
	inspection.RLock()
	assign(place, value)
	inspection.RUnlock()
	return true
}

// IsDirect reports whether the frame's results go straight to lowered code.
func (f *Frame) IsDirect() bool { return f.isDirect }

// HasTemporaries reports whether Keep would release anything, if the live tensors are the same as at the last.
func (f *Frame) HasTemporaries() bool { return f.goroutine.pool.Mark() > f.mark }

// EndQuietly stands for a sweep and EndIteration, in a loop that has no tensors of its own. It reports false, and
// does nothing, unless they would find nothing to compute, release, commit, watch or stop for.
func (f *Frame) EndQuietly() bool {
	g := f.goroutine
	u := &g.undo
	if f.tensorWork != g.tensorWork {
		f.tensorWork, f.watched = g.tensorWork, watchedIterations
	}
	if f.watched > 0 {
		f.watched--
		return false
	}
	if flushed, _ := g.pool.Flushed(); flushed || g.pool.Pending() || f.HasTemporaries() || g.unswept > mostUnswept ||
		len(u.remarks)+len(u.suspended)+len(g.guard.unused) > 0 || u.mustCommit || u.sawTensors || g.guard.begun ||
		f.Stop.Load() != 0 || g.hook != nil || paused.Load() != nil || g.cell.checkpoint.Load() != nil {
		return false
	}
	isOutermost := f.site().Loop == 0
	switch inLoop := f.calledInLoop || !isOutermost; {
	case inLoop && u.canCarry():
		if len(u.entries) > u.carried {
			return false
		}
	case len(u.entries) > 0:
		return false
	default:
		u.shadowed = 0
		if u.incomplete != (u.budget == 0) || inLoop == (u.midway == nil) {
			g.commit()
		}
	}
	if isOutermost {
		f.Iterations++
	}
	g.awaitCaller()
	return true
}
