package tensor

import (
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// elementwise applies an operation to tensors and Go numbers, of which at least one is a tensor.
func elementwise(o *op.Op, operands ...any) *Tensor {
	if v := alike(o, operands); v != nil {
		return wrap(v)
	}
	common, shape, host := combine(o.Name, operands)
	operand, result, ok := o.Types(common)
	if common == dtype.Bool && (o == op.Sub || o == op.Neg) {
		panic(misuse(o.Name, "not defined on Bool; convert the tensor with To first"))
	}
	if !ok {
		panic(misuse(o.Name, "not defined on %v; take Real() or Abs() first", common))
	}
	if result == dtype.Bool && operand != dtype.Bool {
		operand = op.Register(operand) // so that any Go integer can be compared
	}
	var room [3]*engine.Value
	values := room[:len(operands)]
	for i, x := range operands {
		values[i] = operandAs(o.Name, x, operand, shape, host)
	}
	return wrap(application{o, operand, result}.Redo(values))
}

// alike is elementwise for the commonest operands, which need no conversion: an inexact tensor, and perhaps
// another of its type and shape or a plain number. It gives nil for any others.
func alike(o *op.Op, operands []any) *engine.Value {
	t, _ := operands[0].(*Tensor)
	if t == nil || len(operands) > 2 || !t.v.Valid() || t.v.Type().Kind() < dtype.Float {
		return nil
	}
	v := &t.v
	operand, result, ok := o.Types(v.Type())
	if !ok {
		return nil
	}
	values := [2]*engine.Value{v}
	switch x := operands[len(operands)-1].(type) {
	case *Tensor:
		if x == nil || !x.v.Valid() || x.v.Type() != operand || x.v.OnHost() != v.OnHost() || !engine.SameShape(x.v.Shape(), v.Shape()) {
			return nil
		}
		values[1] = &x.v
	case float64:
		values[1] = engine.Constant(v.OnHost(), operand, v.Shape(), fused.Inexact(complex(x, 0), operand))
	case int:
		values[1] = engine.Constant(v.OnHost(), operand, v.Shape(), fused.Inexact(complex(float64(x), 0), operand))
	default:
		return nil
	}
	return application{o, operand, result}.Redo(values[:len(operands)])
}

// operandAs gives a tensor or a Go number a type, and a shape that it broadcasts to.
func operandAs(name string, x any, d dtype.DType, shape []int, host bool) *engine.Value {
	if t, isTensor := x.(*Tensor); isTensor {
		return broadcast(converted(&t.v, d), shape)
	}
	n, _ := numberOf(x)
	if !n.fits(d) {
		panic(misuse(name, "%v is out of range for %v; convert the tensor with To first", x, d))
	}
	return n.spread(host, d, shape)
}

// combine gives the type and the shape in which operands meet, and where they are. As in PyTorch, a
// tensor with no axes counts only if it is of a later kind than those with axes, and so does a Go
// number beside any tensor. So a Float64 sum does not widen an image.
func combine(name string, operands []any) (common dtype.DType, shape []int, host bool) {
	var arrays, scalars, numbers dtype.DType // Bool gives way to every type
	var first *engine.Value
	for _, x := range operands {
		t, isTensor := x.(*Tensor)
		if !isTensor {
			numbers = max(numbers, checkedNumber(name, x).dtype)
			continue
		}
		v, ok := t.value(name), true
		if first == nil {
			first, shape = v, v.Shape()
		} else if checkSameDevice(name, first, v); !slices.Equal(shape, v.Shape()) {
			shape, ok = broadcastShape(shape, v.Shape())
		}
		switch {
		case !ok:
			panic(misuse(name, "the shapes of %s do not broadcast", describeAll(operands)))
		case len(v.Shape()) == 0:
			scalars = dtype.Promote(scalars, v.Type())
		default:
			arrays = dtype.Promote(arrays, v.Type())
		}
	}
	if first == nil {
		panic(misuse(name, "at least one operand must be a tensor"))
	}
	return dtype.PromoteWeak(arrays, dtype.PromoteWeak(scalars, numbers)), shape, first.OnHost()
}

func checkedNumber(name string, x any) number {
	n, ok := numberOf(x)
	if !ok {
		panic(misuse(name, "the operand must be a tensor or a Go number, not %T", x))
	}
	return n
}

func describeAll(operands []any) string {
	var described []string
	for _, x := range operands {
		if t, isTensor := x.(*Tensor); isTensor && t != nil {
			described = append(described, describe(&t.v))
		}
	}
	return strings.Join(described, " and ")
}
