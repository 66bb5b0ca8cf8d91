package lower

import (
	"errors"
	"go/constant"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// use gives the operand for a value.
func (f *function) use(v ssa.Value) operand {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v)
	case *ssa.Global:
		if gotype.Interpreted(v.Object()) {
			return f.symbol(f.mention(must(f.Variable(v.Object()))).Addr())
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
	if c.Value == nil {
		return f.zero(t)
	}
	value := reflect.New(t).Elem()
	switch {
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

// constantIn gives the value of an operand that never changes, and otherwise the zero Value.
func (f *function) constantIn(o operand) reflect.Value {
	if o == f.zeros[o.typ] {
		return reflect.Zero(o.typ)
	}
	return f.symbols[o.text]
}

func (f *function) functionValue(function *ssa.Function) operand {
	switch object := declaredAs(function); {
	case object == nil:
		return f.symbol((&rt.Closure{Function: f.literal(function)}).Value())
	case object == check.Show:
		return f.symbol(reflect.ValueOf(f.show))
	case compiledOnDemand(object):
		return f.latest(must(f.instance(object, function.TypeArgs(), function.Signature)).code)
	case gotype.InNotebook(object):
		return f.latest(must(f.Variable(object)))
	default:
		return f.symbol(f.withLayout(must(f.BuiltInValue(object)), f.layout(plainSignature(function.Signature))))
	}
}

// declaredAs gives the object of a declared function or method, and nil for a closure or a wrapper.
func declaredAs(function *ssa.Function) *types.Func {
	if function.Parent() != nil || function.Syntax() == nil && function.Blocks != nil {
		return nil
	}
	return function.Object().(*types.Func)
}

// latest reads a function's variable now, so that the latest definition is the one that runs.
func (f *function) latest(code reflect.Value) operand {
	register := f.temporary(code.Type())
	f.load(register, f.symbol(f.mention(code).Addr()))
	return register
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
