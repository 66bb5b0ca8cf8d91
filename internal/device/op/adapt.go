package op

import (
	"unsafe"

	"gokernel/internal/dtype"
)

type (
	ordered interface{ int64 | float32 | float64 }
	number  interface {
		ordered | complex64 | complex128
	}
)

const (
	i64  = dtype.Int64
	f32  = dtype.Float32
	f64  = dtype.Float64
	c64  = dtype.Complex64
	c128 = dtype.Complex128
)

func array[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

// each makes a Func from a function of one element.
func each[T, R any](f func(T) R) Func {
	return func(n int, out, a, _, _ unsafe.Pointer) {
		results := array[R](out, n)
		for i, x := range array[T](a, n) {
			results[i] = f(x)
		}
	}
}

// eachPair makes a Func from a function of two elements.
func eachPair[T, R any](f func(T, T) R) Func {
	return func(n int, out, a, b, _ unsafe.Pointer) {
		results, second := array[R](out, n), array[T](b, n)
		for i, x := range array[T](a, n) {
			results[i] = f(x, second[i])
		}
	}
}

// eachTriple makes a Func from a function of three elements.
func eachTriple[A, B, C, R any](f func(A, B, C) R) Func {
	return func(n int, out, a, b, c unsafe.Pointer) {
		results, second, third := array[R](out, n), array[B](b, n), array[C](c, n)
		for i, x := range array[A](a, n) {
			results[i] = f(x, second[i], third[i])
		}
	}
}

// loop makes a Func from a loop over two arrays, which spares a cheap operation a call for each element.
func loop[T any](f func(out, a, b []T)) Func {
	return func(n int, out, a, b, _ unsafe.Pointer) { f(array[T](out, n), array[T](a, n), array[T](b, n)) }
}

// indexLoop makes a Func from a loop over three arrays of indices.
func indexLoop(f func(out, a, b, c []int64)) Func {
	return func(n int, out, a, b, c unsafe.Pointer) {
		f(array[int64](out, n), array[int64](a, n), array[int64](b, n), array[int64](c, n))
	}
}

// floats covers the float types with a function from math.
func floats(f func(float64) float64) Funcs {
	return Funcs{f32: each(func(x float32) float32 { return float32(f(float64(x))) }), f64: each(f)}
}

// floatPairs is floats for a function of two numbers.
func floatPairs(f func(x, y float64) float64) Funcs {
	return Funcs{f32: eachPair(func(x, y float32) float32 { return float32(f(float64(x), float64(y))) }), f64: eachPair(f)}
}

// analytic covers the float and complex types with a function from math and its counterpart from math/cmplx.
func analytic(f func(float64) float64, g func(complex128) complex128) Funcs {
	return floats(f).with(c64, singleComplex(g)).with(c128, each(g))
}

func (f Funcs) with(d dtype.DType, function Func) Funcs {
	f[d] = function
	return f
}

func singleComplex(g func(complex128) complex128) Func {
	return each(func(z complex64) complex64 { return complex64(g(complex128(z))) })
}
