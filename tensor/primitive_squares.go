package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A squareSum is Σ|x|² / divisor over each run of a Float64 or Complex128, or the root of that.
type squareSum struct {
	reduction // without its input, which a rule must not keep
	divisor   int
	root      bool
}

// Redo has no wider type to add in. So one pass adds the squares at three scales, and the sum is the one
// that has neither overflowed nor vanished.
func (s squareSum) Redo(inputs []*engine.Value) *engine.Value {
	result := Scope(func() *Tensor {
		x := wrap(inputs[0]).Detach()
		parts := []*Tensor{x.Real()}
		if x.DType().IsComplex() {
			parts = append(parts, x.Imag())
		}
		sumAt := func(factor float64) *Tensor {
			var squares *Tensor
			for _, part := range parts {
				if factor != 1 {
					part = part.Mul(factor)
				}
				if part = part.Square(); squares != nil {
					part = part.Add(squares)
				}
				squares = part
			}
			return s.of(squares).add(dtype.Float64)
		}
		plain := sumAt(1)
		sum, unit := elementwise(op.Sound, plain, sumAt(1/op.SquareScale), sumAt(op.SquareScale)), elementwise(op.SoundUnit, plain)
		if s.divisor != 1 {
			sum = sum.Div(s.divisor)
		}
		if s.root {
			return sum.Sqrt().Mul(unit)
		}
		return sum.Mul(unit).Mul(unit)
	})
	return tape.Record(s, engine.Reshape(&result.v, s.shape), inputs...)
}

func (s squareSum) Reads(int) (tape.Set, bool) {
	if s.root {
		return tape.Input(0) | tape.Result, true
	}
	return tape.Input(0), true
}

// Adjoint divides the elements by the root first, which leaves nothing to overflow. At zero it is zero, as NormRoot's is.
func (s squareSum) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	x := wrap(kept.Inputs[0])
	shape := column(x.v.Shape(), s.kept)
	share := wrap(reshaped(g, shape)).Div(s.divisor)
	if !s.root {
		return &elementwise(op.ChainMul, share.Mul(2), x).v
	}
	root := wrap(reshaped(kept.Result, shape))
	return &Where(root.Equal(0), 0, elementwise(op.ChainMul, share, x.Div(root))).v
}
