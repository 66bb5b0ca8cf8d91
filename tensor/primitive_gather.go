package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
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
	sum := g.Type().Wide()
	if length := engine.Elements(r.from); length >= manySums && g.Len() <= fewTerms*length {
		sum = g.Type()
	}
	return converted(scattering{element: g.Type(), sum: sum, to: r.from}.Redo([]*engine.Value{g, kept.Inputs[1]}), g.Type())
}

// A gradient of this many elements, with on average this few terms for each, is added up in its own precision.
// Double precision would triple its memory.
const manySums, fewTerms = 1 << 18, 8

// scattering adds elements to zeros at such offsets.
type scattering struct {
	gathering
	element, sum dtype.DType
	to           []int
}

// scattered gives sums of the elements' Wide type.
func scattered(v, offsets *engine.Value, shape []int) *engine.Value {
	return scattering{element: v.Type(), sum: v.Type().Wide(), to: shape}.Redo([]*engine.Value{v, offsets})
}

func (r scattering) Redo(inputs []*engine.Value) *engine.Value {
	v, offsets := inputs[0], inputs[1]
	if v.Len() == 0 {
		return integer(0).spread(v.OnHost(), r.sum, r.to)
	}
	return tape.Record(r, engine.Scatter(v, offsets, r.sum, r.to), v, offsets)
}

func (r scattering) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	return gathered(converted(g, r.element), kept.Inputs[1])
}
