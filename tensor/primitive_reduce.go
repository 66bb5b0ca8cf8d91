package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A fold is a sum, maximum or minimum over all but the first few axes.
type fold struct {
	how           planner.Reduction
	input, result dtype.DType
	from, to      []int
	kept          int
	scale         float64 // by which a sum multiplies each element once it is wide, or 0 for none
}

func (f fold) of(v *engine.Value) *engine.Value {
	if f.how.Op != op.Add && tape.Open() && tape.Tracks(v) {
		engine.ComputeOnce(v)
	}
	terms := v
	if f.scale != 0 {
		if v.Type() != f.how.In {
			terms = engine.Convert(v, f.how.In)
		}
		terms = engine.Apply(op.Mul, f.how.In, terms, engine.Constant(v.OnHost(), f.how.In, f.from, fused.Inexact(complex(f.scale, 0), f.how.In)))
	}
	return tape.Record(f, engine.Reduce(terms, f.how, f.result, f.to), v)
}

func (f fold) Redo(inputs []*engine.Value) *engine.Value {
	if f.how.Op != op.Add {
		engine.ComputeOnce(inputs[0])
	}
	return f.of(inputs[0])
}

func (f fold) Reads(int) (tape.Set, bool) {
	if f.how.Op == op.Add {
		return 0, true
	}
	return tape.Input(0) | tape.Result, true
}

// Adjoint shares an extreme's gradient among the elements that reach it.
func (f fold) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	shape := column(f.from, f.kept)
	g = reshaped(converted(g, f.input), shape)
	if f.scale != 0 {
		g = &wrap(g).Mul(f.scale).v
	}
	if f.how.Op == op.Add {
		return broadcast(g, f.from)
	}
	reached := &wrap(kept.Inputs[0]).Equal(wrap(reshaped(kept.Result, shape))).v
	count := f
	count.how, count.input = planner.Reduction{Op: op.Add, In: dtype.Int64, Interleaved: f.how.Interleaved}, dtype.Bool
	return &elementwise(op.ChainDiv, wrap(g), wrap(reshaped(count.of(reached), shape))).Mul(wrap(reached)).v
}

// column is the shape in which a result broadcasts against its input.
func column(input []int, kept int) []int {
	return slices.Concat(input[:kept], slices.Repeat([]int{1}, len(input)-kept))
}
