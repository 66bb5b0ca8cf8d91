package op

import (
	"math"
	"math/cmplx"

	"gokernel/internal/dtype"
)

// Arithmetic.
var (
	Add = define(&Op{Name: "Add", CUDA: "a + b", Grad: "g; g", CPU: Funcs{
		i64: loop(add[int64]), f32: loop(add[float32]), f64: loop(add[float64]), c64: loop(add[complex64]), c128: loop(add[complex128]),
	}})
	Sub = define(&Op{Name: "Sub", CUDA: "a - b", Grad: "g; -g", CPU: Funcs{
		i64: loop(sub[int64]), f32: loop(sub[float32]), f64: loop(sub[float64]), c64: loop(sub[complex64]), c128: loop(sub[complex128]),
	}})
	Mul = define(&Op{Name: "Mul", CUDA: "a * b", Grad: "g * b; g * a", CPU: Funcs{
		i64: loop(mul[int64]), f32: loop(mul[float32]), f64: loop(mul[float64]), c64: loop(mul[complex64]), c128: loop(mul[complex128]),
	}})
	Div = define(&Op{Name: "Div", Inexact: true, Quick: true, CUDA: "a / b", Grad: "g / b; -g * (a / b) / b", CPU: Funcs{
		f32: loop(div[float32]), f64: loop(div[float64]), c64: loop(div[complex64]), c128: loop(div[complex128]),
	}})
	Neg = define(&Op{Name: "Neg", CUDA: "-a", Grad: "-g", CPU: Funcs{
		i64: each(neg[int64]), f32: each(neg[float32]), f64: each(neg[float64]), c64: each(neg[complex64]), c128: each(neg[complex128]),
	}})

	// Maximum and Minimum pass a NaN on, as NumPy's do. Equal operands share the gradient.
	Maximum = define(&Op{
		Name: "Maximum", CUDA: "a > b || a != a ? a : b",
		Grad: "Where(a < b, 0, Where(a == b, g / 2, g)); Where(a > b, 0, Where(a == b, g / 2, g))",
		CPU:  Funcs{i64: loop(maximum[int64]), f32: loop(maximum[float32]), f64: loop(maximum[float64])},
	})
	Minimum = define(&Op{
		Name: "Minimum", CUDA: "a < b || a != a ? a : b",
		Grad: "Where(a > b, 0, Where(a == b, g / 2, g)); Where(a < b, 0, Where(a == b, g / 2, g))",
		CPU:  Funcs{i64: loop(minimum[int64]), f32: loop(minimum[float32]), f64: loop(minimum[float64])},
	})
	Clamp = define(&Op{
		Name: "Clamp", CUDA: "b != b ? b : c != c || a > c || b > c && a == a ? c : a < b ? b : a",
		Grad: "Where(a >= b && a <= c, g, 0); Where(a < b && b < c, g, 0); Where(a > c || c < b, g, 0)",
		CPU:  Funcs{i64: eachTriple(clamp[int64]), f32: eachTriple(clamp[float32]), f64: eachTriple(clamp[float64])},
	})
	SoftThreshold = define(&Op{
		Name: "SoftThreshold", CUDA: "magnitude(a) <= b ? T(0) : a > 0 ? a - b : a + b", Grad: "Where(y == 0, 0, g); -g * Sign(y)",
		CPU: Funcs{i64: eachPair(shrink[int64]), f32: eachPair(shrink[float32]), f64: eachPair(shrink[float64])},
	})
	Sign = define(&Op{Name: "Sign", CUDA: "a > 0 ? T(1) : a < 0 ? T(-1) : a == 0 ? T(0) : a", CPU: Funcs{
		i64: each(sign[int64]), f32: each(sign[float32]), f64: each(sign[float64]),
	}})
	Abs = define(&Op{Name: "Abs", Result: dtype.DType.Real, CUDA: "magnitude(a)", Grad: "g * Direction(Conj(a))", CPU: Funcs{
		i64:  each(func(x int64) int64 { return max(x, -x) }),
		f32:  each(func(x float32) float32 { return float32(math.Abs(float64(x))) }),
		f64:  each(math.Abs),
		c64:  each(func(z complex64) float32 { return float32(cmplx.Abs(complex128(z))) }),
		c128: each(cmplx.Abs),
	}})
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

func clamp[T ordered](x, low, high T) T { return min(max(x, low), high) }

func shrink[T ordered](x, threshold T) T {
	switch {
	case max(x, -x) <= threshold:
		return 0
	case x > 0:
		return x - threshold
	}
	return x + threshold
}

func neg[T number](x T) T { return -x }

func sign[T ordered](x T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	case x == 0: // or −0
		return 0
	}
	return x
}
