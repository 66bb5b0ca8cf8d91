package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// gathering reads a value at Int64 offsets in row-major order.
type gathering struct{ from []int }

func gathered(v, offsets *engine.Value) *engine.Value {
	return tape.Record(gathering{v.Shape()}, engine.Gather(v, offsets), v, offsets)
}

func (gathering) Redo(inputs []*engine.Value) *engine.Value { return gathered(inputs[0], inputs[1]) }

func (gathering) Reads(int) (tape.Set, bool) { return tape.Input(1), true }

func (r gathering) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	return converted(scattered(g, kept.Inputs[1], r.from), g.Type())
}

// scattering adds elements to zeros at such offsets. The sums are of the elements' Wide type.
type scattering struct {
	gathering
	element dtype.DType
	to      []int
}

func scattered(v, offsets *engine.Value, shape []int) *engine.Value {
	if v.Len() == 0 {
		return integer(0).spread(v.OnHost(), v.Type().Wide(), shape)
	}
	v = converted(v, op.Register(v.Type()))
	spec := device.Scatter{Type: v.Type(), Count: v.Len(), Length: engine.Elements(shape)}
	return tape.Record(scattering{element: v.Type(), to: shape}, engine.Call(spec, shape, v, offsets), v, offsets)
}

func (r scattering) Redo(inputs []*engine.Value) *engine.Value {
	return scattered(inputs[0], inputs[1], r.to)
}

func (r scattering) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	return gathered(converted(g, r.element), kept.Inputs[1])
}
