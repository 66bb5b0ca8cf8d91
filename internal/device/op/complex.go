package op

import (
	"math"
	"math/cmplx"

	"gokernel/internal/dtype"
)

// Operations on the parts of complex numbers.
var (
	Conj = define(&Op{Name: "Conj", CUDA: "T(a.re, -a.im)", Grad: "Conj(g)", CPU: Funcs{
		c64:  each(func(z complex64) complex64 { return complex(real(z), -imag(z)) }),
		c128: each(cmplx.Conj),
	}})
	Imag = define(&Op{Name: "Imag", Result: dtype.DType.Real, CUDA: "a.im", Grad: "g * 1i", CPU: Funcs{
		c64:  each(func(z complex64) float32 { return imag(z) }),
		c128: each(func(z complex128) float64 { return imag(z) }),
	}})
	Angle = define(&Op{
		Name: "Angle", Result: dtype.DType.Real, CUDA: "atan2(a.im, a.re)", Grad: "Where(a == 0, 0, g * 1i / a)",
		CPU: Funcs{c64: each(func(z complex64) float32 { return float32(cmplx.Phase(complex128(z))) }), c128: each(cmplx.Phase)},
	})
	// Direction is the sign of a complex number.
	Direction = define(&Op{
		Name: "Direction", CUDA: "a == T(0) ? a : a / T(magnitude(a))", Grad: "Where(a == 0, 0, (g - Conj(g * y * y)) / (2 * Abs(a)))",
		CPU: Funcs{c64: singleComplex(direction), c128: each(direction)},
	})
	Complex = define(&Op{Name: "Complex", Inexact: true, Quick: true, Result: dtype.DType.Complex, CUDA: "Complex<T>(a, b)", Grad: "g; Imag(g)", CPU: Funcs{
		f32: eachPair(func(re, im float32) complex64 { return complex(re, im) }),
		f64: eachPair(func(re, im float64) complex128 { return complex(re, im) }),
	}})
)

func direction(z complex128) complex128 {
	if z == 0 {
		return z
	}
	length := math.Hypot(real(z), imag(z))
	return complex(real(z)/length, imag(z)/length)
}
