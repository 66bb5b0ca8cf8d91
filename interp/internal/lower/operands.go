package lower

import (
	"errors"
	"go/constant"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// use gives the operand for a value.
func (f *function) use(v ssa.Value) operand {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v)
	case *ssa.Global:
		if isNotebooks(v.Object()) {
			return f.symbol(must(f.Variable(v.Object())).Addr())
		}
		return f.symbol(mirror.Reinterpret(must(f.compiled(v.Object())), f.layout(v.Type())))
	case *ssa.Function:
		return f.functionValue(v)
	}
	return f.registersOf(v)[0]
}

func (f *function) uses(values ...ssa.Value) (operands []operand) {
	for _, v := range values {
		operands = append(operands, f.use(v))
	}
	return operands
}

func (f *function) constant(c *ssa.Const) operand {
	t := f.layout(c.Type())
	value := reflect.New(t).Elem()
	switch {
	case c.Value == nil:
		return f.zero(t)
	case value.CanInt():
		value.SetInt(c.Int64())
	case value.CanUint():
		value.SetUint(c.Uint64())
	case t.Kind() == reflect.Float32:
		single, _ := constant.Float32Val(constant.ToFloat(c.Value)) // rounded once, not by way of a float64
		value.SetFloat(float64(single))
	case value.CanFloat():
		value.SetFloat(c.Float64())
	case value.CanComplex():
		value.SetComplex(c.Complex128())
	case t.Kind() == reflect.Bool:
		value.SetBool(constant.BoolVal(c.Value))
	default:
		value.SetString(constant.StringVal(c.Value))
	}
	return f.symbol(reflect.ValueOf(value.Interface()))
}

// zero is a register that is never assigned.
func (f *function) zero(t reflect.Type) operand {
	if _, ok := f.zeros[t]; !ok {
		f.zeros[t] = f.temporary(t)
	}
	return f.zeros[t]
}

func (f *function) functionValue(function *ssa.Function) operand {
	if function.Origin() == nil && function.Blocks != nil {
		return f.symbol((&rt.Closure{Function: f.function(function)}).Value())
	}
	switch object := function.Object().(*types.Func); {
	case object == check.Show:
		return f.symbol(reflect.ValueOf(f.show))
	case isNotebooks(object):
		// Read now, so that the latest definition is the one that runs.
		code := must(f.Variable(object))
		register := f.temporary(code.Type())
		f.printf("%s = *%s", register, f.symbol(code.Addr()))
		return register
	default:
		return f.symbol(f.withLayout(must(f.compiled(object)), f.layout(plainSignature(function.Signature))))
	}
}

// withLayout relabels a compiled function whose signature has a type that is laid out as another, such as iter.Seq[string].
func (f *function) withLayout(function reflect.Value, layout reflect.Type) reflect.Value {
	compiled := function.Type()
	if compiled == layout {
		return function
	}
	for i := range compiled.NumIn() {
		if compiled.In(i).Kind() == reflect.Interface && compiled.In(i) != layout.In(i) {
			panic(refusal{errors.New("this function takes an unnamed interface type, which is not supported in cells")})
		}
	}
	return mirror.Reinterpret(function, layout)
}
