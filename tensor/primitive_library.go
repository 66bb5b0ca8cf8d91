package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
)

// fourier is an unnormalised transform of the last axes of a signal.
type fourier struct {
	tape.Linear
	kind   device.Transform
	signal []int // its shape, of which a real one's spectrum has about half
	rank   int
}

func (f fourier) of(v *engine.Value) *engine.Value {
	batched := len(f.signal) - f.rank
	spec := device.FFT{Transform: f.kind, Precision: v.Type().Real(), Batch: engine.Elements(f.signal[:batched]), Lengths: f.signal[batched:]}
	shape := f.signal
	if f.kind == device.RealToComplex {
		shape = halved(shape)
	}
	return tape.Record(f, engine.Call(spec, shape, v), v)
}

func (f fourier) as(kind device.Transform) fourier {
	f.kind = kind
	return f
}

func (f fourier) Redo(inputs []*engine.Value) *engine.Value { return f.of(inputs[0]) }

func (f fourier) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value {
	last := len(f.signal) - 1
	n := f.signal[last]
	switch f.kind {
	case device.Forward:
		return f.as(device.Inverse).of(g)
	case device.Inverse:
		return f.as(device.Forward).of(g)
	case device.RealToComplex: // g is no real signal's spectrum, so it needs the full transform
		return converted(f.as(device.Inverse).of(placed(g, last, 0, n)), g.Type().Real())
	}
	// A frequency stands for its mirror image too, unless it is its own.
	frequency := positions(g.OnHost(), n/2+1)
	spectrum := wrap(f.as(device.RealToComplex).of(g))
	return &Where(frequency.Equal(0).Or(frequency.Mul(2).Equal(n)), spectrum, spectrum.Mul(2)).v
}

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

func halved(shape []int) []int {
	half := slices.Clone(shape)
	half[len(half)-1] = half[len(half)-1]/2 + 1
	return half
}
