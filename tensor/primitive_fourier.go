package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
)

// fourier is an unnormalised transform along some axes of a signal.
type fourier struct {
	tape.Linear
	kind   device.Transform
	signal []int // its shape. A real one's spectrum has about half the last of the axes.
	axes   []int
}

// maxFFTRank is the most axes that cuFFT transforms at once.
const maxFFTRank = 3

func (f fourier) of(v *engine.Value) *engine.Value {
	if fusing := engine.Transform(v, f.kind, f.signal, f.axes); fusing != nil {
		return tape.Record(f, fusing, v)
	}
	batched := len(f.signal) - len(f.axes)
	switch {
	case len(f.axes) > maxFFTRank:
		return f.inTwoParts(v)
	case f.axes[0] != batched || !slices.IsSorted(f.axes):
		return f.onLastAxes(v)
	}
	spec := device.FFT{Transform: f.kind, Precision: v.Type().Real(), Batch: engine.Elements(f.signal[:batched]), Lengths: f.signal[batched:]}
	shape := f.signal
	if last := len(shape) - 1; f.kind == device.RealToComplex {
		shape = withLengths(shape, last, shape[last]/2+1)
	}
	return tape.Record(f, engine.Call(spec, shape, v), v)
}

func (f fourier) inTwoParts(v *engine.Value) *engine.Value {
	extra := len(f.axes) - maxFFTRank
	first := f.axes[:extra]
	f.axes = f.axes[extra:]
	if f.kind == device.ComplexToReal || f.kind == device.Inverse {
		return f.of(fourier{kind: device.Inverse, signal: v.Shape(), axes: first}.of(v))
	}
	v = f.of(v)
	return fourier{kind: device.Forward, signal: v.Shape(), axes: first}.of(v)
}

// onLastAxes moves the axes to where a library wants them, and back.
func (f fourier) onLastAxes(v *engine.Value) *engine.Value {
	var order []int
	for axis := range f.signal {
		if !slices.Contains(f.axes, axis) {
			order = append(order, axis)
		}
	}
	order = append(order, f.axes...)
	moved, back := fourier{kind: f.kind}, make([]int, len(order))
	for i, axis := range order {
		moved.signal, back[axis] = append(moved.signal, f.signal[axis]), i
		if i >= len(order)-len(f.axes) {
			moved.axes = append(moved.axes, i)
		}
	}
	return permuted(moved.of(permuted(v, order)), back)
}

func (f fourier) as(kind device.Transform) fourier {
	f.kind = kind
	return f
}

func (f fourier) Redo(inputs []*engine.Value) *engine.Value { return f.of(inputs[0]) }

func (f fourier) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value {
	last := f.axes[len(f.axes)-1]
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
	frequency := positions(g.OnHost(), slices.Concat([]int{n/2 + 1}, column(f.signal[last+1:], 0))...)
	spectrum := wrap(f.as(device.RealToComplex).of(g))
	return &Where(frequency.Equal(0).Or(frequency.Mul(2).Equal(n)), spectrum, spectrum.Mul(2)).v
}
