package lower

import (
	"reflect"

	"golang.org/x/tools/go/ssa"
)

func (f *function) emitBox(in *ssa.MakeInterface) {
	dynamic := must(f.types.Type(in.X.Type()))
	result, x := f.use(in), f.use(in.X)
	isBasic := f.needsNoBox(in) && isScalar(x.typ)
	if isBasic && x.fixed {
		f.emitBoxed(result, f.constantIn(x).Interface())
		return
	}
	f.mentionBoxed(in.X.Type())
	f.box(x)
	f.compute(in, f.uses(in.X), func(in []reflect.Value) reflect.Value { return reflect.ValueOf(dynamic.Box(in[0])) })
	if bind := boxers[x.typ]; isBasic && bind != nil {
		f.shortcut(bind, 0)
	}
}

func (f *function) emitChangeInterface(in *ssa.ChangeInterface) { f.relabelInterface(in, f.use(in.X)) }

func (f *function) relabelInterface(result ssa.Value, x operand) {
	empty := reflect.Zero(f.layout(result.Type()))
	f.compute(result, []operand{x}, func(in []reflect.Value) reflect.Value {
		if in[0].IsNil() {
			return empty
		}
		return in[0].Elem()
	})
}

func (f *function) emitAssert(in *ssa.TypeAssert) {
	asserted, from, commaOK := must(f.types.Type(in.AssertedType)), must(f.types.Type(in.X.Type())), in.CommaOk
	f.setSite(f.here())
	f.native(f.registersOf(in), f.uses(in.X), func(in []reflect.Value) []reflect.Value {
		value, ok := asserted.Assert(in[0].Interface())
		if !ok && !commaOK {
			panic(asserted.AssertionError(in[0].Interface(), from.String()))
		}
		return withOK(value, ok, commaOK)
	})
	f.shortcut(bindAssert(asserted), 0)
}

func withOK(value reflect.Value, ok, commaOK bool) []reflect.Value {
	if commaOK {
		return []reflect.Value{value, reflect.ValueOf(ok)}
	}
	return []reflect.Value{value}
}
