package op

import (
	_ "embed" // for the CUDA of the complex functions
	"math"
	"math/cmplx"
)

//go:embed trigonometry.cuh
var trigonometrySupport string

// Circular and hyperbolic functions.
var (
	Sin  = trigonometric("Sin", "sin(a)", "g * Cos(a)", analytic(math.Sin, cmplx.Sin))
	Cos  = trigonometric("Cos", "cos(a)", "-g * Sin(a)", analytic(math.Cos, cmplx.Cos))
	Tan  = trigonometric("Tan", "tan(a)", "g * (1 + y * y)", analytic(math.Tan, func(z complex128) complex128 { return -1i * tanh(1i*z) }))
	Asin = trigonometric("Asin", "asin(a)", "g / Sqrt(1 - a * a)", analytic(math.Asin, asin))
	Acos = trigonometric("Acos", "acos(a)", "-g / Sqrt(1 - a * a)", analytic(math.Acos, acos))
	Atan = trigonometric("Atan", "atan(a)", "g / (1 + a * a)", analytic(math.Atan, atan))
	Sinh = trigonometric("Sinh", "sinh(a)", "g * Cosh(a)", analytic(math.Sinh, cmplx.Sinh))
	Cosh = trigonometric("Cosh", "cosh(a)", "g * Sinh(a)", analytic(math.Cosh, cmplx.Cosh))
	Tanh = trigonometric("Tanh", "tanh(a)", "g * (1 - y * y)", analytic(math.Tanh, tanh))

	Atan2 = define(&Op{
		Name: "Atan2", Inexact: true, CUDA: "atan2(a, b)", CPU: floatPairs(math.Atan2),
		Grad: "Where(a == 0 && b == 0, 0, g * (b / Hypot(a, b)) / Hypot(a, b)); Where(a == 0 && b == 0, 0, -g * (a / Hypot(a, b)) / Hypot(a, b))",
	})
	Hypot = define(&Op{
		Name: "Hypot", Inexact: true, CUDA: "hypot(a, b)", CPU: floatPairs(math.Hypot),
		Grad: "Where(y == 0, 0, g * (a / y)); Where(y == 0, 0, g * (b / y))",
	})
)

func trigonometric(name, cuda, grad string, cpu Funcs) *Op {
	return define(&Op{Name: name, Inexact: true, CUDA: cuda, Support: trigonometrySupport, Grad: grad, CPU: cpu})
}

// tanh does not overflow far from the imaginary axis, as cmplx.Tanh does.
func tanh(z complex128) complex128 {
	t, s := math.Tanh(real(z)), math.Tan(imag(z))
	return complex(t, s) / complex(1, t*s)
}

// These follow trigonometry.cuh. Those of cmplx lose all their digits far from zero, and take the other side of some cuts.

func asin(z complex128) complex128 {
	below, above := roots(z)
	return complex(math.Atan2(real(z), real(below*above)), math.Asinh(imag(cmplx.Conj(below)*above)))
}

func acos(z complex128) complex128 {
	below, above := roots(z)
	return complex(2*math.Atan2(real(below), real(above)), math.Asinh(imag(cmplx.Conj(above)*below)))
}

// roots gives √(1 − z) and √(1 + z).
func roots(z complex128) (below, above complex128) {
	return cmplx.Sqrt(complex(1-real(z), -imag(z))), cmplx.Sqrt(complex(1+real(z), imag(z)))
}

func atan(z complex128) complex128 {
	x, y := real(z), math.Abs(imag(z))
	return complex(math.Atan2(2*x, (1-y)*(1+y)-x*x)/2, math.Copysign(math.Log1p(4*y/(x*x+(1-y)*(1-y)))/4, imag(z)))
}
