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
	Asin = trigonometric("Asin", "asin(a)", "g / Sqrt(1 - a * a)", analytic(math.Asin, cmplx.Asin))
	Acos = trigonometric("Acos", "acos(a)", "-g / Sqrt(1 - a * a)", analytic(math.Acos, cmplx.Acos))
	Atan = trigonometric("Atan", "atan(a)", "g / (1 + a * a)", analytic(math.Atan, cmplx.Atan))
	Sinh = trigonometric("Sinh", "sinh(a)", "g * Cosh(a)", analytic(math.Sinh, cmplx.Sinh))
	Cosh = trigonometric("Cosh", "cosh(a)", "g * Sinh(a)", analytic(math.Cosh, cmplx.Cosh))
	Tanh = trigonometric("Tanh", "tanh(a)", "g * (1 - y * y)", analytic(math.Tanh, tanh))

	Atan2 = define(&Op{
		Name: "Atan2", Inexact: true, CUDA: "atan2(a, b)", CPU: floatPairs(math.Atan2),
		Grad: "g * b / (a * a + b * b); -g * a / (a * a + b * b)",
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
