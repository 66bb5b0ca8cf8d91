package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
)

// product multiplies a batch of M×K matrices by one of K×N.
type product struct {
	transposed bool // whether the right side is a transposition, as a layer's weights are
}

func multiplied(a, b *engine.Value) *engine.Value {
	left, right := a.Shape(), b.Shape()
	spec := device.MatMul{Type: a.Type(), Batch: left[0], M: left[1], K: left[2], N: right[2]}
	return tape.Record(product{tape.Open() && b.Transposed()}, engine.Call(spec, []int{spec.Batch, spec.M, spec.N}, a, b), a, b)
}

func (product) Redo(inputs []*engine.Value) *engine.Value { return multiplied(inputs[0], inputs[1]) }

func (product) Reads(input int) (tape.Set, bool) { return tape.Input(1 - input), true }

func (p product) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	other := &wrap(kept.Inputs[1-input]).Conj().v
	switch {
	case input == 0:
		return multiplied(g, transposed(other))
	case p.transposed: // this transposition cancels with that one's adjoint
		return transposed(multiplied(transposed(g), other))
	}
	return multiplied(transposed(other), g)
}

func transposed(v *engine.Value) *engine.Value { return &wrap(v).Transpose(-2, -1).v }
