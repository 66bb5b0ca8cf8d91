package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Every operation is made of the primitives in the files named like this one. Each has a tape.Rule,
// whose Redo is the operation itself, so whatever is composed of them is differentiable.

// application is an entry of the table of operations, on operands of one shape.
type application struct {
	op              *op.Op
	operand, result dtype.DType
}

func (a application) Redo(operands []*engine.Value) *engine.Value {
	return tape.Record(a, engine.Apply(a.op, a.result, operands...), operands...)
}

func (a application) Reads(input int) (reads tape.Set, flows bool) {
	formula := a.op.Gradient(input)
	if formula == nil {
		return 0, false
	}
	for i := range 3 {
		if formula.Reads(op.Operand(i)) {
			reads |= tape.Input(i)
		}
	}
	if formula.Reads(op.Outcome) {
		reads |= tape.Result
	}
	return reads, true
}

func (a application) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	return converted(&evaluate(a.op.Gradient(input), g, kept).(*Tensor).v, a.operand)
}

// evaluate gives a tensor or a Go number.
func evaluate(f *op.Formula, g *engine.Value, kept tape.Kept) any {
	args := make([]any, len(f.Args))
	for i, arg := range f.Args {
		args[i] = evaluate(arg, g, kept)
	}
	switch {
	case f.Op == op.Conj:
		return args[0].(*Tensor).Conj()
	case f.Op == op.Direction:
		return args[0].(*Tensor).Sign()
	case f.Op != nil:
		return elementwise(f.Op, args...)
	case f.Number != nil:
		return f.Number
	case f.Variable == op.Incoming:
		return wrap(g)
	case f.Variable == op.Outcome:
		return wrap(kept.Result).Conj()
	}
	return wrap(kept.Inputs[f.Variable-op.Operand(0)]).Conj()
}

type conversion struct {
	tape.Linear
	from, to dtype.DType
}

func converted(v *engine.Value, d dtype.DType) *engine.Value {
	if v.Type() == d {
		return v
	}
	return tape.Record(conversion{from: v.Type(), to: d}, engine.Convert(v, d), v)
}

func (c conversion) Redo(inputs []*engine.Value) *engine.Value { return converted(inputs[0], c.to) }

func (c conversion) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value {
	return converted(g, c.from)
}

type reshaping struct {
	tape.Linear
	from, to []int
}

func reshaped(v *engine.Value, shape []int) *engine.Value {
	if slices.Equal(v.Shape(), shape) {
		return v
	}
	return tape.Record(reshaping{from: v.Shape(), to: shape}, engine.Reshape(v, shape), v)
}

func (r reshaping) Redo(inputs []*engine.Value) *engine.Value { return reshaped(inputs[0], r.to) }

func (r reshaping) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value {
	return reshaped(g, r.from)
}

// detachment is a copy that no gradient passes.
type detachment struct{ reshaping }

func (d detachment) Redo(inputs []*engine.Value) *engine.Value {
	return tape.Record(d, engine.Reshape(inputs[0], inputs[0].Shape()), inputs...)
}

func (detachment) Reads(int) (tape.Set, bool) { return 0, false }
