package op

// ChainMul and ChainDiv apply the chain rule to a gradient a. A zero stays zero, even if b is infinite or
// NaN: a branch that Where did not take must not spoil the gradient of the one that it took.
//
// Their own gradients are those of Mul and Div, so second derivatives are right where a happens to be zero.
// There the result does not depend on b, so a g that is not finite does not reach b.
var (
	ChainMul = define(&Op{
		Name: "ChainMul", CUDA: "a == T(0) ? T(0) : a * b", Grad: "g * b; Where(a == 0 && g - g != 0, 0, g * a)",
		CPU: Funcs{f32: loop(chainMul[float32]), f64: loop(chainMul[float64]), c64: loop(chainMul[complex64]), c128: loop(chainMul[complex128])},
	})
	ChainDiv = define(&Op{
		Name: "ChainDiv", Inexact: true, Quick: true, CUDA: "a == T(0) ? T(0) : a / b", Grad: "g / b; Where(a == 0 && g - g != 0, 0, -g * ChainDiv(a, b) / b)",
		CPU: Funcs{f32: loop(chainDiv[float32]), f64: loop(chainDiv[float64]), c64: loop(chainDiv[complex64]), c128: loop(chainDiv[complex128])},
	})
)

func chainMul[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i, g := range a {
		if g == 0 {
			out[i] = 0
		} else {
			out[i] = g * b[i]
		}
	}
}

func chainDiv[T number](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i, g := range a {
		if g == 0 {
			out[i] = 0
		} else {
			out[i] = g / b[i]
		}
	}
}
