package op

import "math"

// Bessel functions of real numbers. I1 is here for the gradient of I0.
// Near 0 the gradients of order 1 are power series, since there the quotient has no accurate derivative.
var (
	J0 = bessel("J0", "j0", "-g * J1(a)", math.J0)
	J1 = bessel("J1", "j1", "g * Where(a*a < 0.001, 0.5 - a*a*(0.1875 - a*a*(5 - a*a*7/48)/384), J0(a) - y / a)", odd(math.J1)) // math.J1 drops the sign of a tiny x
	I0 = bessel("I0", "cyl_bessel_i0", "g * I1(a)", func(x float64) float64 { return modifiedBessel(0, math.Abs(x)) })
	I1 = bessel("I1", "cyl_bessel_i1", "g * Where(a*a < 0.001, 0.5 + a*a*(0.1875 + a*a*(5 + a*a*7/48)/384), I0(a) - y / a)", odd(func(x float64) float64 { return modifiedBessel(1, x) }))
)

func bessel(name, cuda, grad string, f func(float64) float64) *Op {
	return define(&Op{Name: name, Inexact: true, CUDA: "T(sizeof(T) == 4 ? " + cuda + "f(float(a)) : " + cuda + "(double(a)))", Grad: grad, CPU: floats(f)})
}

// odd extends a function of positive numbers.
func odd(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return math.Copysign(1, x) * f(math.Abs(x)) }
}

// modifiedBessel is I of order 0 or 1, at an x that is not negative. It sums the power series until
// x is so large that the terms of the asymptotic one fall below the last digit.
func modifiedBessel(order, x float64) float64 {
	const asymptoticFrom, negligible = 20, 0x1p-54
	sum, term := 1.0, 1.0
	switch {
	case math.IsInf(x, 1):
		return x
	case x < asymptoticFrom:
		for k := 1.0; term > negligible*sum; k++ {
			term *= x * x / (4 * k * (k + order))
			sum += term
		}
		if order == 1 {
			sum *= x / 2
		}
		return sum
	}
	for k := 1.0; math.Abs(term) > negligible; k++ {
		term *= ((2*k-1)*(2*k-1) - 4*order*order) / (8 * k * x)
		sum += term
	}
	root := math.Exp(x / 2) // eˣ overflows before the result does
	return root * (sum / (math.Sqrt(2*math.Pi) * math.Sqrt(x))) * root
}
