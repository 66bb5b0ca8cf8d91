package engine

import (
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/dtype"
)

// smallestFused is the size of signal from which a transform repays compiling kernels for its lengths.
const smallestFused = 1 << 12

// Transform is an unnormalised Fourier transform along some axes of a signal, in kernels that fuse with the work
// around it. A real signal's spectrum is halved on the last of the axes. It gives nil where that needs a library instead.
func Transform(v *Value, kind device.Transform, signal, axes []int) *Value {
	p := currentPool()
	if !p.engine.fusesTransform(v, kind, signal, axes) {
		return nil
	}
	if p != p.engine.unpooled {
		return p.transform(v, kind, signal, axes)
	}
	// The passes in between must not be left to a collection, and like any call without a pool it is computed at once.
	p = p.engine.openPool()
	defer p.Close()
	v = p.transform(v, kind, signal, axes)
	if err := Compute(v); err != nil {
		panic(err)
	}
	return v
}

func (p *Pool) transform(v *Value, kind device.Transform, signal, axes []int) *Value {
	mark, last := p.Mark(), len(axes)-1
	defer func() { p.Drain(mark, v) }()
	along := func(i int, kind device.Transform, d dtype.DType, shape []int) {
		v = derive(d, shape, planner.Transform{Kind: kind, Axis: axes[i]}, v)
	}
	// The inverse takes the axes in the opposite order, so that it starts in the kernel in which a filter's transform ends.
	switch kind {
	case device.Forward, device.RealToComplex:
		spectrum := signal
		if kind == device.RealToComplex {
			spectrum = slices.Clone(signal)
			spectrum[axes[last]] = signal[axes[last]]/2 + 1
		}
		along(last, kind, dtype.Complex64, spectrum)
		for i := last - 1; i >= 0; i-- {
			along(i, device.Forward, dtype.Complex64, spectrum)
		}
	case device.Inverse, device.ComplexToReal:
		for i := range last {
			along(i, device.Inverse, dtype.Complex64, v.shape)
		}
		result := dtype.Complex64
		if kind == device.ComplexToReal {
			result = dtype.Float32
		}
		along(last, kind, result, signal)
	}
	return v
}

func (e *Engine) fusesTransform(v *Value, kind device.Transform, signal, axes []int) bool {
	isReal := kind == device.RealToComplex || kind == device.ComplexToReal
	if v.host || v.dtype.Real() != dtype.Float32 || Elements(signal) < smallestFused || isReal && signal[axes[len(axes)-1]]%2 != 0 {
		return false
	}
	e.mu.Lock()
	able := e.main != nil && e.main.Transforms
	e.mu.Unlock()
	return able && !slices.ContainsFunc(axes, func(axis int) bool { return !fused.Transformable(signal[axis]) })
}
