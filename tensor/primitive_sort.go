package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
)

// sorting orders the last axis, and gives the elements or where they were.
type sorting struct{ descending, positions bool }

func (s sorting) of(v *engine.Value) *engine.Value {
	shape := v.Shape()
	last := len(shape) - 1
	spec := device.Sort{Type: v.Type(), Rows: engine.Elements(shape[:last]), Length: shape[last], Descending: s.descending, Positions: s.positions}
	return tape.Record(s, engine.Call(spec, shape, v), v)
}

func (s sorting) Redo(inputs []*engine.Value) *engine.Value { return s.of(inputs[0]) }

func (sorting) Reads(int) (tape.Set, bool) { return tape.Input(0), true }

// Adjoint sorts again, so that a sort whose gradient nobody takes moves no positions.
func (s sorting) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	s.positions = true
	x := kept.Inputs[0]
	return converted(scattered(g, offsetsAlong(x, len(x.Shape())-1, s.of(x)), x.Shape()), g.Type())
}

// offsetsAlong locates the elements of v at some positions along an axis, which need no check. The other axes of at are v's.
func offsetsAlong(v *engine.Value, axis int, at *engine.Value) *engine.Value {
	shape := v.Shape()
	offsets := positions(v.OnHost(), column(shape, axis)...).Mul(shape[axis]).Add(wrap(at))
	if inner := engine.Elements(shape[axis+1:]); inner != 1 {
		offsets = offsets.Mul(inner).Add(positions(v.OnHost(), shape[axis+1:]...))
	}
	return &offsets.v
}
