package estimate

import (
	"reflect"
	"slices"

	"gokernel/interp/internal/rt"
)

// Compiled code that asks the cell for numbers, as an optimiser does, may decide by them how often to ask.
// It has no probes, so if those numbers may be NaNs from tensors, the estimate cannot know what a run would do.

// A compiledCall is a call in progress of a compiled function that is not the kernel's.
type compiledCall struct {
	caller  *rt.Frame
	name    string
	answers int64  // the pass's, when the call began
	values  uint64 // the engine's, likewise
}

func (g *goroutine) beginCompiledCall(caller *rt.Frame, name string) {
	g.compiled = append(g.compiled, compiledCall{caller, name, g.pass.answers.Load(), g.pass.fork.Mark().Values})
}

// noteCallback counts a call of a lowered function, if compiled code is making it to get numbers.
func (g *goroutine) noteCallback(callee *rt.Function, caller *rt.Frame) {
	fromCompiled := caller == nil && g.isCallback || len(g.compiled) > 0 && g.compiled[len(g.compiled)-1].caller == caller
	if fromCompiled && givesNumbers(callee.Type) {
		g.pass.answers.Add(1)
	}
}

// givesNumbers is true of func(x []float64) float64, and of func(grad, x []float64), which fills its argument.
func givesNumbers(function reflect.Type) bool {
	if function.NumOut() == 0 {
		return slices.ContainsFunc(slices.Collect(function.Ins()), func(t reflect.Type) bool {
			return t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer
		})
	}
	return slices.ContainsFunc(slices.Collect(function.Outs()), func(t reflect.Type) bool {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		return reflect.Zero(t).CanFloat() || reflect.Zero(t).CanComplex()
	})
}

// endCompiledCall notes the caller's call if it got numbers from the cell, tensors were made meanwhile, and values have been read.
func (g *goroutine) endCompiledCall(caller *rt.Frame) {
	i := slices.IndexFunc(g.compiled, func(call compiledCall) bool { return call.caller == caller })
	if i < 0 {
		return
	}
	call, p := g.compiled[i], g.pass
	g.compiled = slices.Delete(g.compiled, i, len(g.compiled)) // a panic has ended any later ones
	if p.answers.Load() != call.answers && p.fork.Mark().Values != call.values && p.fork.HasRead() {
		p.record(func(r *Report) { r.misled = withEffects(r.misled, effect{caller.Here(), call.name}) })
	}
}
