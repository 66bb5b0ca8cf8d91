package lower

import (
	"reflect"
	"slices"

	"gokernel/display"
	"gokernel/interp/internal/rt"
	"gokernel/tensor"
)

// calling gives the action that calls a compiled function with one result, and takes a variadic one's
// arguments one by one. The usual signatures of package tensor are called without reflection, which
// is several times faster.
func calling(function reflect.Value) action {
	type T = *tensor.Tensor
	switch call := function.Interface().(type) {
	case func(T) T:
		return func(_ *rt.Frame, in []reflect.Value) reflect.Value { return reflect.ValueOf(call(as[T](in[0]))) }
	case func(T, any) T:
		return withTwo(call)
	case func(any, T) T:
		return withTwo(call)
	case func(T, T) T:
		return withTwo(call)
	case func(T, int) T:
		return withTwo(call)
	case func(T, tensor.DType) T:
		return withTwo(call)
	case func(T, any, any) T:
		return withThree(call)
	case func(T, int, int) T:
		return withThree(call)
	case func(T, ...int) T:
		return withRest(call)
	case func(T, ...tensor.Index) T:
		return withRest(call)
	case func(T, ...tensor.FFTOption) T:
		return withRest(call)
	case func(T, int, ...tensor.FFTOption) T:
		return func(_ *rt.Frame, in []reflect.Value) reflect.Value {
			return reflect.ValueOf(call(as[T](in[0]), as[int](in[1]), allAs[tensor.FFTOption](in[2:])...))
		}
	case func(T, int, int, ...tensor.FFTOption) T:
		return func(_ *rt.Frame, in []reflect.Value) reflect.Value {
			return reflect.ValueOf(call(as[T](in[0]), as[int](in[1]), as[int](in[2]), allAs[tensor.FFTOption](in[3:])...))
		}
	}
	return func(_ *rt.Frame, in []reflect.Value) reflect.Value { return function.Call(in)[0] }
}

// watches is calling for the live displays, which a loop calls in every iteration. It gives nil for any other function.
func watches(function reflect.Value) action {
	var do func(in []reflect.Value)
	switch call := function.Interface().(type) {
	case func(*display.Bar):
		do = func(in []reflect.Value) { call(as[*display.Bar](in[0])) }
	case func(*display.View, *tensor.Tensor, ...display.Option):
		do = func(in []reflect.Value) {
			call(as[*display.View](in[0]), as[*tensor.Tensor](in[1]), allAs[display.Option](in[2:])...)
		}
	case func(*display.History, string, any):
		do = func(in []reflect.Value) { call(as[*display.History](in[0]), in[1].String(), as[any](in[2])) }
	default:
		return nil
	}
	return func(_ *rt.Frame, in []reflect.Value) (none reflect.Value) {
		do(in)
		return none
	}
}

func withTwo[A, B any](call func(A, B) *tensor.Tensor) action {
	return func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(call(as[A](in[0]), as[B](in[1])))
	}
}

func withThree[A, B, C any](call func(A, B, C) *tensor.Tensor) action {
	return func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(call(as[A](in[0]), as[B](in[1]), as[C](in[2])))
	}
}

func withRest[A, B any](call func(A, ...B) *tensor.Tensor) action {
	return func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(call(as[A](in[0]), allAs[B](in[1:])...))
	}
}

func as[T any](v reflect.Value) T {
	x, _ := reflect.TypeAssert[T](v) // only a nil interface fails, and stays nil
	return x
}

func allAs[T any](values []reflect.Value) (all []T) {
	all = slices.Grow(all, len(values))
	for _, v := range values {
		all = append(all, as[T](v))
	}
	return all
}
