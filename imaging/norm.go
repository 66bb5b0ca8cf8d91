package imaging

import "gokernel/tensor"

// OperatorNorm estimates the largest singular value of a linear function, by power iteration on AᴴA. Its
// square is the Lipschitz constant of the gradient of ½‖Ax − b‖². The example is for tensor.Adjoint.
//
// The estimate comes from below, so leave a margin in a step size. After 50 iterations it is usually within 1%.
// It starts from a fixed vector, draws no random numbers, and waits for the device.
//
//gokernel:keeps
func OperatorNorm(linear func(*tensor.Tensor) *tensor.Tensor, example *tensor.Tensor, iterations int) (norm float64) {
	const name = "OperatorNorm"
	checkGiven(name, example)
	if linear == nil || iterations < 1 {
		panic(misuse(name, "it needs a function, and at least one iteration"))
	}
	adjoint := tensor.Adjoint(linear, example)
	tensor.Scope(func() *tensor.Tensor {
		start := tensor.Scope(func() *tensor.Tensor { return unit(scrambled(inexact(example))) })
		repeated(0, iterations, start, func(_ int, x *tensor.Tensor) *tensor.Tensor {
			x = tensor.Scope(func() *tensor.Tensor { return adjoint(unit(linear(x))) })
			norm = x.Norm().Item()
			return unit(x)
		})
		return nil
	})
	return norm
}

// unit leaves zeros as they are.
func unit(x *tensor.Tensor) *tensor.Tensor {
	norm := x.Norm()
	return x.Div(tensor.Where(norm.Equal(0), 1, norm))
}

// scrambled is like noise from 0 to 1. Its mean serves a blur or a projection, and the rest has some of every frequency.
func scrambled(like *tensor.Tensor) *tensor.Tensor {
	counts := tensor.Float64.OnesLike(like).Flatten().CumSum(0).Reshape(like.Shape()...)
	noise := counts.Sin().Mul(1e5).Mod(1)
	if like.DType().IsComplex() {
		noise = tensor.Complex(noise, counts.Cos().Mul(1e5).Mod(1))
	}
	return noise.To(like.DType())
}
