package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
)

// CumSum returns running totals along an axis. Floats are accumulated in double precision, and integers give Int64.
func (t *Tensor) CumSum(axis int) *Tensor {
	v := t.value("CumSum")
	return wrap(scanning{axis: checkedAxis("CumSum", v, axis)}.Redo([]*engine.Value{converted(v, op.Register(v.Type()))}))
}

type scanning struct {
	tape.Linear
	axis int
}

func (s scanning) Redo(inputs []*engine.Value) *engine.Value {
	v, shape := inputs[0], inputs[0].Shape()
	spec := device.Scan{Type: v.Type(), Outer: engine.Elements(shape[:s.axis]), Length: shape[s.axis], Inner: engine.Elements(shape[s.axis+1:])}
	return tape.Record(s, engine.Call(spec, shape, v), v)
}

func (s scanning) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value {
	return &wrap(g).Flip(s.axis).CumSum(s.axis).Flip(s.axis).v
}
