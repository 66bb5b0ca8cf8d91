package op

import (
	"math"
	"math/cmplx"
	"unsafe"
)

// Powers, exponentials and logarithms.
var (
	Sqrt = define(&Op{Name: "Sqrt", Inexact: true, Quick: true, CUDA: "sqrt(a)", Grad: "g / (2 * y)", CPU: Funcs{
		f32: sqrt[float32], f64: sqrt[float64], c64: singleComplex(cmplx.Sqrt), c128: each(cmplx.Sqrt),
	}})
	// NormRoot is the square root that ends a norm. Its gradient at zero is zero, as in PyTorch.
	NormRoot = define(&Op{Name: "NormRoot", Inexact: true, Quick: true, CUDA: "sqrt(a)", Grad: "Where(y == 0, 0, g / (2 * y))", CPU: floats(math.Sqrt)})

	Pow = define(&Op{
		Name: "Pow", CUDA: "power(a, b)", Support: powerSupport,
		Grad: "Where(b == 0, 0, g * b * Pow(a, b - 1)); Where(y == 0 || a == 0 && b == 0, 0, g * y * Log(a))",
		CPU: floatPairs(math.Pow).with(i64, eachPair(integerPower)).with(c128, eachPair(complexPower)).
			with(c64, eachPair(func(a, b complex64) complex64 { return complex64(complexPower(complex128(a), complex128(b))) })),
	})

	Exp   = define(&Op{Name: "Exp", Inexact: true, CUDA: "exp(a)", Grad: "g * y", CPU: analytic(math.Exp, cmplx.Exp)})
	Log   = define(&Op{Name: "Log", Inexact: true, CUDA: "log(a)", Grad: "g / a", CPU: analytic(log, cmplx.Log)})
	Expm1 = define(&Op{Name: "Expm1", Inexact: true, CUDA: "expm1(a)", Grad: "g * (y + 1)", CPU: floats(math.Expm1)})
	Log1p = define(&Op{Name: "Log1p", Inexact: true, CUDA: "log1p(a)", Grad: "g / (a + 1)", CPU: floats(math.Log1p)})
	Log2  = define(&Op{Name: "Log2", Inexact: true, CUDA: "log2(a)", Grad: "g / (a * 0.6931471805599453)", CPU: floats(math.Log2)})
	Log10 = define(&Op{Name: "Log10", Inexact: true, CUDA: "log10(a)", Grad: "g / (a * 2.302585092994046)", CPU: floats(log10)})
	Erf   = define(&Op{Name: "Erf", Inexact: true, CUDA: "erf(a)", Grad: "g * 1.1283791670955126 * Exp(-a * a)", CPU: floats(math.Erf)})

	Sigmoid = define(&Op{
		Name: "Sigmoid", Inexact: true, CUDA: "1 / (1 + exp(-a))", Grad: "g * y * (1 - y)",
		CPU: floats(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	})
)

func sqrt[T float32 | float64](n int, out, a, _, _ unsafe.Pointer) {
	results := array[T](out, n)
	for i, x := range array[T](a, n) {
		results[i] = T(math.Sqrt(float64(x)))
	}
}

// log is right for subnormal numbers too, which math.Log on amd64 is not.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact at the powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := log(x) * math.Log10E
	if whole := math.Round(y); math.Abs(y-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

const powerSupport = `
inline Int64 power(Int64 a, Int64 b) {
  if (b < 0 && a != 1 && a != -1) return 0;
  unsigned long long result = 1, square = a;
  for (unsigned long long bits = b < 0 ? b & 1 : b; bits; bits >>= 1, square *= square)
    if (bits & 1) result *= square;
  return result;
}
template <class R> R power(R a, R b) { return pow(a, b); }
template <class R> Complex<R> power(Complex<R> a, Complex<R> b) {
  if (b == Complex<R>(0)) return 1;
  return a == Complex<R>(0) && b.re > 0 ? a : exp(b * log(a));
}`

// integerPower cuts a negative power towards zero, as PyTorch does.
func integerPower(base, exponent int64) int64 {
	if exponent < 0 {
		if base != 1 && base != -1 {
			return 0
		}
		exponent &= 1
	}
	result := int64(1)
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		if exponent&1 == 1 {
			result *= base
		}
	}
	return result
}

// complexPower is not cmplx.Pow, which panics for zero to some powers.
func complexPower(base, exponent complex128) complex128 {
	switch {
	case exponent == 0:
		return 1
	case base == 0 && real(exponent) > 0:
		return base
	}
	return cmplx.Exp(exponent * cmplx.Log(base))
}
