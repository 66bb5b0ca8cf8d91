package planner

import (
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

func (t Transform) lines(signal []int) fused.Lines {
	return fused.Lines{Length: signal[t.Axis], Stride: Elements(signal[t.Axis+1:])}
}

// transform gives the element of n at the kernel's position. A real signal goes through the complex transform
// too: that is twice the arithmetic, but the kernel waits for memory either way.
func (k *kernelBuilder) transform(t Transform, n *node) fused.Register {
	k.transforms++
	k.signal, k.axis, k.lines = n.grid().index, t.Axis, t.lines(n.grid().Shape)
	var z fused.Register
	if t.Kind == device.ComplexToReal {
		z = k.readSpectrum(n.operands[0], n.Shape, t.Axis)
	} else {
		z = k.convert(k.read(n.operands[0], k.here), dtype.Complex64)
	}
	inverse := t.Kind == device.Inverse || t.Kind == device.ComplexToReal
	return k.convert(k.emit(fused.Instruction{Kind: fused.Transform, Type: dtype.Complex64, Slot: bit(inverse)}, z), n.Type)
}

// readSpectrum gives an element of a real signal's whole spectrum, from the half that is kept.
func (k *kernelBuilder) readSpectrum(half *node, signal []int, axis int) fused.Register {
	source := &index{offset: fused.None, shape: half.Shape, coordinates: slices.Repeat([]fused.Register{fused.None}, len(signal))}
	for i, length := range signal {
		if length > 1 {
			source.coordinates[i] = k.coordinate(k.here, signal, i)
		}
	}
	frequency := source.coordinates[axis]
	source.coordinates[axis] = k.applyToIndex(op.Reflect, frequency, k.size(half.Shape[axis]))
	return k.apply(op.Mirrored, dtype.Complex64, k.read(half, source), frequency, source.coordinates[axis])
}
