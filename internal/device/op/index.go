package op

import (
	"math"
	"unsafe"
)

// The operations that kernels compute indices with. But for MulAdd, each takes a position a and a
// length b, and is linear in a between any two multiples of b. Back ends rely on that.
var (
	MulAdd = define(&Op{Name: "MulAdd", CUDA: "a * b + c", CPU: Funcs{i64: indexLoop(func(out, a, b, c []int64) {
		for i := range out {
			out[i] = a[i]*b[i] + c[i]
		}
	})}})

	// Quotient and Remainder need a ≥ 0.
	Quotient  = define(&Op{Name: "Quotient", CUDA: "T(Unsigned(a) / Unsigned(b))", CPU: Funcs{i64: eachPair(quotient)}})
	Remainder = define(&Op{Name: "Remainder", CUDA: "T(Unsigned(a) % Unsigned(b))", CPU: Funcs{
		i64: eachPair(func(a, b int64) int64 { return a - b*quotient(a, b) }),
	}})

	// Wrap, Nearest and Reflect bring a onto an axis of length b. Wrap needs 0 ≤ a < 2b, and Reflect -b < a < 2b-1.
	Wrap    = define(&Op{Name: "Wrap", CUDA: "a < b ? a : a - b", CPU: Funcs{i64: eachPair(wrap)}})
	Nearest = define(&Op{Name: "Nearest", CUDA: "a < 0 ? 0 : a < b ? a : b - 1", CPU: Funcs{
		i64: eachPair(func(a, b int64) int64 { return min(max(a, 0), b-1) }),
	}})
	Reflect = define(&Op{Name: "Reflect", CUDA: "a < 0 ? -a : a < b ? a : 2 * b - 2 - a", CPU: Funcs{
		i64: eachPair(func(a, b int64) int64 { return min(max(a, -a), 2*b-2-a) }),
	}})
)

// Masked is a where the positions b and c are equal, and zero elsewhere.
var Masked = define(&Op{Name: "Masked", CUDA: "b == c ? a : T(0)", CPU: Funcs{
	i64: masked[int64], f32: masked[float32], f64: masked[float64], c64: masked[complex64], c128: masked[complex128],
}})

// Mirrored is a where the positions b and c are equal, and its conjugate elsewhere, as in the half of a real signal's spectrum that is not stored.
var Mirrored = &Op{Name: "Mirrored", CUDA: "b == c ? a : T(a.re, -a.im)"}

// Merge is for two operands of which one is the zero that Masked gives. It is the other, bit for bit, where a sum would lose the sign of −0.
var Merge = define(&Op{Name: "Merge", Quick: true, CUDA: "merge(a, b)", Support: mergeSupport, Grad: "g; g", CPU: Funcs{
	i64: merge[uint64](1), f32: merge[uint32](1), f64: merge[uint64](1), c64: merge[uint32](2), c128: merge[uint64](2),
}})

const mergeSupport = `
inline Int64 merge(Int64 a, Int64 b) { return a | b; }
inline float merge(float a, float b) { return __int_as_float(__float_as_int(a) | __float_as_int(b)); }
inline double merge(double a, double b) { return __longlong_as_double(__double_as_longlong(a) | __double_as_longlong(b)); }
template <class R> Complex<R> merge(Complex<R> a, Complex<R> b) { return {merge(a.re, b.re), merge(a.im, b.im)}; }`

func merge[Part uint32 | uint64](parts int) Func {
	return func(n int, out, a, b, _ unsafe.Pointer) {
		results, second := array[Part](out, n*parts), array[Part](b, n*parts)
		for i, bits := range array[Part](a, n*parts) {
			results[i] = bits | second[i]
		}
	}
}

func quotient(a, b int64) int64 {
	if a|b <= math.MaxUint32 { // several times faster than dividing 64 bits
		return int64(uint32(a) / uint32(b))
	}
	return a / b
}

func wrap(a, b int64) int64 {
	if a < b {
		return a
	}
	return a - b
}

func masked[T number](n int, out, a, b, c unsafe.Pointer) {
	results, wanted, reached := array[T](out, n), array[int64](b, n), array[int64](c, n)
	for i, x := range array[T](a, n) {
		if wanted[i] != reached[i] {
			x = 0
		}
		results[i] = x
	}
}
