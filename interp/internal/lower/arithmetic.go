package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// isScalar reports whether yaegi's operators can be used on t.
func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// floatOperators let a solver's step sizes be worked out without ending a batch.
var floatOperators = map[token.Token]func(x, y float64) float64{
	token.ADD: func(x, y float64) float64 { return x + y },
	token.SUB: func(x, y float64) float64 { return x - y },
	token.MUL: func(x, y float64) float64 { return x * y },
	token.QUO: func(x, y float64) float64 { return x / y },
}

func (f *function) emitBinary(in *ssa.BinOp) {
	if isNil(in.X) || isNil(in.Y) || !isScalar(f.layout(in.X.Type())) {
		f.emitComparison(in)
		return
	}
	x, y := f.use(in.X), f.use(in.Y)
	if operate := floatOperators[in.Op]; operate != nil && x.typ == reflect.TypeFor[float64]() && f.amongTensors() {
		f.emitStep(step{result: f.use(in), args: []operand{x, y}, do: func(_ *rt.Frame, in []reflect.Value) reflect.Value {
			return reflect.ValueOf(operate(in[0].Float(), in[1].Float()))
		}})
		return
	}
	switch in.Op {
	case token.QUO, token.REM:
		y = f.inRegister(y) // a constant zero would fail to compile
		if value := reflect.Zero(y.typ); value.CanInt() || value.CanUint() {
			f.setSite(f.here())
		}
	case token.SHL, token.SHR:
		x, y = f.inRegister(x), f.inRegister(y)
		if reflect.Zero(y.typ).CanInt() {
			f.failWhen(y.text+" < 0", func() { f.invoke(rt.NegativeShift) })
		}
	}
	if y.fixed {
		x = f.inRegister(x)
	}
	f.printf("%s = %s %s %s", f.use(in), x, in.Op, y)
}

// emitComparison is == and != on what is not a number, bool or string.
func (f *function) emitComparison(in *ssa.BinOp) {
	x, y, wanted := in.X, in.Y, in.Op == token.EQL
	if isNil(x) && !isNil(y) {
		x, y = y, x
	}
	switch {
	case isNil(x): // both are, and may have no type
		f.printf("%s = %t", f.use(in), wanted)
	case !isNil(y) && f.layout(x.Type()).Kind() == reflect.Chan: // whose directions may differ
		f.compute(in, f.uses(x, y), func(in []reflect.Value) reflect.Value {
			return reflect.ValueOf(in[0].UnsafePointer() == in[1].UnsafePointer() == wanted)
		})
	case !isNil(y):
		f.setSite(f.here())
		f.compute(in, f.uses(x, y), func(in []reflect.Value) reflect.Value {
			return reflect.ValueOf(in[0].Interface() == in[1].Interface() == wanted)
		})
	case f.layout(x.Type()).Kind() == reflect.Pointer:
		f.printf("%s = %s %s nil", f.use(in), f.inRegister(f.use(x)), in.Op)
	default:
		f.compute(in, f.uses(x), func(in []reflect.Value) reflect.Value { return reflect.ValueOf(in[0].IsNil() == wanted) })
	}
}

func isNil(v ssa.Value) bool {
	constant, ok := v.(*ssa.Const)
	return ok && (constant.IsNil() || constant.Type() == types.Typ[types.UntypedNil])
}

func (f *function) emitUnary(in *ssa.UnOp) {
	switch in.Op {
	case token.MUL:
		f.emitLoad(in)
	case token.ARROW:
		f.emitReceive(in)
	default:
		f.printf("%s = %s%s", f.use(in), in.Op, f.inRegister(f.use(in.X)))
	}
}

func (f *function) emitConvert(in *ssa.Convert) {
	result, x := f.use(in), f.use(in.X)
	if isScalar(result.typ) && isScalar(x.typ) {
		f.printf("%s = %s(%s)", result, f.typeName(result.typ), f.inRegister(x))
		return
	}
	f.compute(in, []operand{x}, func(in []reflect.Value) reflect.Value { return in[0].Convert(result.typ) })
}

func (f *function) emitChangeType(in *ssa.ChangeType) {
	result, x := f.use(in), f.use(in.X)
	switch {
	case result.typ == x.typ:
		f.printf("%s = %s", result, x)
	case result.typ.Kind() == reflect.Interface:
		f.relabelInterface(in, x)
	case result.typ == rt.TensorType && x.typ != rt.TensorType, result.typ != rt.TensorType && x.typ == rt.TensorType:
		panic(refusal{fmt.Errorf("converting between %v and %v is not supported in cells", in.X.Type(), in.Type())})
	default:
		f.compute(in, []operand{x}, func(in []reflect.Value) reflect.Value { return mirror.Reinterpret(in[0], result.typ) })
	}
}
