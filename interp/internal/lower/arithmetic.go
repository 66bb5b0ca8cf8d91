package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// isScalar reports whether Go's operators can be used on t.
func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// canFail reports whether an operator panics for some second operands.
func canFail(operator token.Token) bool {
	return operator == token.QUO || operator == token.REM || operator == token.SHL || operator == token.SHR
}

func (f *function) emitBinary(in *ssa.BinOp) {
	if isNil(in.X) || isNil(in.Y) || !isScalar(f.layout(in.X.Type())) {
		f.emitComparison(in)
		return
	}
	x, y := f.use(in.X), f.use(in.Y)
	switch value := reflect.Zero(y.typ); in.Op {
	case token.QUO, token.REM:
		if (value.CanInt() || value.CanUint()) && (!y.fixed || f.constantIn(y).IsZero()) {
			f.setSite(f.here())
		}
	case token.SHL, token.SHR:
		if y = f.widened(y); value.CanInt() && (!y.fixed || f.constantIn(y).Int() < 0) {
			f.emit(op{code: opNative, args: []operand{y}, site: f.siteNumber(f.here()), bind: bindShiftCheck})
		}
	}
	f.assign(f.use(in), op{code: opBinary, operator: in.Op}, x, y)
}

// widened gives an index or the count of a shift in 64 bits, signed if it was.
func (f *function) widened(o operand) operand {
	if o.typ.Size() == wordSize {
		return o
	}
	t := reflect.TypeFor[uint]()
	if reflect.Zero(o.typ).CanInt() {
		t = intType
	}
	wide := f.temporary(t)
	f.assign(wide, op{code: opConvert}, o)
	return wide
}

// emitComparison is == and != on what is not a number, bool or string.
func (f *function) emitComparison(in *ssa.BinOp) {
	x, y, wanted := in.X, in.Y, in.Op == token.EQL
	if isNil(x) && !isNil(y) {
		x, y = y, x
	}
	same := op{code: opNative, operator: in.Op, bind: bindSame}
	switch result := f.use(in); {
	case isNil(x): // both are, and may have no type
		f.move(result, f.symbol(reflect.ValueOf(wanted).Convert(result.typ)))
	case isNil(y):
		f.assign(result, same, f.use(x), f.zero(intType))
	case classOf(f.layout(x.Type())) == pointerClass:
		f.assign(result, same, f.uses(x, y)...)
	default:
		f.setSite(f.here())
		f.compute(in, f.uses(x, y), func(in []reflect.Value) reflect.Value {
			return reflect.ValueOf(in[0].Interface() == in[1].Interface() == wanted).Convert(result.typ)
		})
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
		f.assign(f.use(in), op{code: opUnary, operator: in.Op}, f.use(in.X))
	}
}

func (f *function) emitConvert(in *ssa.Convert) {
	result, x := f.use(in), f.use(in.X)
	if operatorsOf[sizedKind(result.typ)].convert != nil && operatorsOf[sizedKind(x.typ)].convert != nil {
		f.assign(result, op{code: opConvert}, x)
		return
	}
	f.compute(in, []operand{x}, func(in []reflect.Value) reflect.Value { return in[0].Convert(result.typ) })
}

func (f *function) emitChangeType(in *ssa.ChangeType) {
	result, x := f.use(in), f.use(in.X)
	switch {
	case result.typ == x.typ:
		f.move(result, x)
	case result.typ.Kind() == reflect.Interface:
		f.relabelInterface(in, x)
	case result.typ == rt.TensorType && x.typ != rt.TensorType, result.typ != rt.TensorType && x.typ == rt.TensorType:
		panic(refusal{fmt.Errorf("converting between %v and %v is not supported in cells", in.X.Type(), in.Type())})
	default:
		f.assign(result, op{code: opPart}, x)
	}
}
