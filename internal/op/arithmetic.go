package op

import (
	"math"
	"math/cmplx"
	"unsafe"
)

// The operations that tensors offer.
var (
	Add = &Op{Name: "Add", CUDA: "a + b", CPU: Funcs{
		i64: loop(add[int64]), f32: loop(add[float32]), f64: loop(add[float64]), c64: loop(add[complex64]), c128: loop(add[complex128]),
	}}
	Sub = &Op{Name: "Sub", CUDA: "a - b", CPU: Funcs{
		i64: loop(sub[int64]), f32: loop(sub[float32]), f64: loop(sub[float64]), c64: loop(sub[complex64]), c128: loop(sub[complex128]),
	}}
	Mul = &Op{Name: "Mul", CUDA: "a * b", CPU: Funcs{
		i64: loop(mul[int64]), f32: loop(mul[float32]), f64: loop(mul[float64]), c64: loop(mul[complex64]), c128: loop(mul[complex128]),
	}}
	Div = &Op{Name: "Div", Inexact: true, CUDA: "a / b", CPU: Funcs{
		f32: loop(div[float32]), f64: loop(div[float64]), c64: loop(div[complex64]), c128: loop(div[complex128]),
	}}
	Neg = &Op{Name: "Neg", CUDA: "-a", CPU: Funcs{
		i64: each(neg[int64]), f32: each(neg[float32]), f64: each(neg[float64]), c64: each(neg[complex64]), c128: each(neg[complex128]),
	}}

	// Maximum and Minimum pass a NaN on, as NumPy's do.
	Maximum = &Op{Name: "Maximum", CUDA: "a > b || a != a ? a : b", CPU: Funcs{
		i64: loop(maximum[int64]), f32: loop(maximum[float32]), f64: loop(maximum[float64]),
	}}
	Minimum = &Op{Name: "Minimum", CUDA: "a < b || a != a ? a : b", CPU: Funcs{
		i64: loop(minimum[int64]), f32: loop(minimum[float32]), f64: loop(minimum[float64]),
	}}
	Sign = &Op{Name: "Sign", CUDA: "a > 0 ? T(1) : a < 0 ? T(-1) : a", CPU: Funcs{
		i64: each(sign[int64]), f32: each(sign[float32]), f64: each(sign[float64]),
	}}
	Abs = &Op{Name: "Abs", RealResult: true, CUDA: "magnitude(a)", CPU: Funcs{
		i64:  each(func(x int64) int64 { return max(x, -x) }),
		f32:  each(func(x float32) float32 { return float32(math.Abs(float64(x))) }),
		f64:  each(math.Abs),
		c64:  each(func(z complex64) float32 { return float32(cmplx.Abs(complex128(z))) }),
		c128: each(cmplx.Abs),
	}}

	Sqrt = &Op{Name: "Sqrt", Inexact: true, CUDA: "sqrt(a)", CPU: Funcs{
		f32: sqrt[float32], f64: sqrt[float64], c64: singleComplex(cmplx.Sqrt), c128: each(cmplx.Sqrt),
	}}
	Exp = &Op{Name: "Exp", Inexact: true, CUDA: "exp(a)", CPU: analytic(math.Exp, cmplx.Exp)}
	Log = &Op{Name: "Log", Inexact: true, CUDA: "log(a)", CPU: analytic(math.Log, cmplx.Log)}
	Sin = &Op{Name: "Sin", Inexact: true, CUDA: "sin(a)", CPU: analytic(math.Sin, cmplx.Sin)}
	Cos = &Op{Name: "Cos", Inexact: true, CUDA: "cos(a)", CPU: analytic(math.Cos, cmplx.Cos)}

	Conj = &Op{Name: "Conj", CUDA: "T(a.re, -a.im)", CPU: Funcs{
		c64:  each(func(z complex64) complex64 { return complex(real(z), -imag(z)) }),
		c128: each(cmplx.Conj),
	}}
	Imag = &Op{Name: "Imag", RealResult: true, CUDA: "a.im", CPU: Funcs{
		c64:  each(func(z complex64) float32 { return imag(z) }),
		c128: each(func(z complex128) float64 { return imag(z) }),
	}}
)

// Reslicing the operands lets the compiler drop the bounds checks.

func add[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func sub[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

func mul[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

func div[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] / b[i]
	}
}

func maximum[T ordered](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = max(a[i], b[i])
	}
}

func minimum[T ordered](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = min(a[i], b[i])
	}
}

func sqrt[T float32 | float64](n int, out, a, _, _ unsafe.Pointer) {
	results := array[T](out, n)
	for i, x := range array[T](a, n) {
		results[i] = T(math.Sqrt(float64(x)))
	}
}

func neg[T number](x T) T { return -x }

func sign[T ordered](x T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}
