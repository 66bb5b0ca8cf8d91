package lower

import (
	"reflect"
	"unsafe"

	"gokernel/interp/internal/rt"
	"gokernel/tensor"
)

// This file passes the arguments of a borrowing call. Their interfaces and their slice are made here, out of
// sight of the counting, so that the call is an ordinary one and needs no reflection.

// emitLentCall takes a variadic function's arguments one by one, unless they are spread from a slice.
func (f *function) emitLentCall(results []operand, callee operand, args []operand, spread bool) {
	if last := callee.typ.NumIn() - 1; callee.typ.IsVariadic() && !spread {
		args = append(args[:last], f.packed(args[last:], callee.typ.In(last)))
	}
	for i, arg := range args {
		args[i] = f.passedAs(arg, callee.typ.In(i))
	}
	f.emitCall(results, callee, args)
}

// passedAs gives x as a type that it can be assigned to.
func (f *function) passedAs(x operand, t reflect.Type) operand {
	if x.typ == t {
		return x
	}
	result := f.temporary(t)
	switch {
	case t == anyType && x.fixed:
		f.emitBoxed(result, f.constantIn(x).Interface())
	case t == anyType && boxers[x.typ] != nil:
		f.assign(result, op{code: opNative, bind: boxers[x.typ]}, x)
	default:
		f.act([]operand{result}, []operand{x}, func(_ *rt.Frame, in []reflect.Value) reflect.Value { return in[0] })
	}
	return result
}

// emitBoxed sets a register to a constant, which is boxed once.
func (f *function) emitBoxed(result operand, boxed any) {
	f.assign(result, op{code: opNative, bind: func(a *assembler, o *op) closure {
		z, _, _ := a.places(o)
		return func(r registers) { *at[any](r, z) = boxed }
	}})
}

var boxers = map[reflect.Type]binder{
	rt.TensorType: bindBox[*tensor.Tensor], intType: bindBox[int], reflect.TypeFor[float64](): bindBox[float64],
}

func bindBox[T any](a *assembler, o *op) closure {
	z, x, _ := a.places(o)
	return func(r registers) { *at[any](r, z) = *at[T](r, x) }
}

// packed gives a new slice of the elements.
func (f *function) packed(elements []operand, t reflect.Type) operand {
	if len(elements) == 0 {
		return f.zero(t)
	}
	var passed []operand
	for _, element := range elements {
		passed = append(passed, f.passedAs(element, t.Elem()))
	}
	slice := f.temporary(t)
	f.assign(slice, op{code: opNative, bind: bindPack}, passed...)
	return slice
}

func bindPack(a *assembler, o *op) closure {
	z, _, _ := a.places(o)
	t, elements := o.results[0].typ, a.slots(o.args)
	allocate, size := allocator(t, len(elements)), t.Elem().Size()
	return func(r registers) {
		data := allocate()
		for i := range elements {
			elements[i].copy(unsafe.Add(data, uintptr(i)*size), unsafe.Add(r, elements[i].offset))
		}
		*at[header](r, z) = header{data, len(elements), len(elements)}
	}
}

// allocator gives a function that makes the memory of a slice.
func allocator(t reflect.Type, length int) func() unsafe.Pointer {
	switch classOf(t.Elem()) {
	case interfaceClass:
		return func() unsafe.Pointer { return unsafe.Pointer(&make([]any, length)[0]) }
	case plainClass:
		words := (uintptr(length)*t.Elem().Size() + wordSize - 1) / wordSize
		return func() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(make([]uintptr, words))) }
	}
	return func() unsafe.Pointer { return reflect.MakeSlice(t, length, length).UnsafePointer() }
}
