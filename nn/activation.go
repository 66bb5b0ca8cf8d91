package nn

import (
	"math"

	"gokernel/internal/compute/cast"
	"gokernel/tensor"
)

// activation makes a layer of a function of real floats.
func activation(op string, apply Func, args ...any) Layer {
	return newFixed(settings{op: op}, func(x *tensor.Tensor) *tensor.Tensor { return apply(floats(op, x)) }, args...)
}

// floats converts integers to Float32, and refuses complex numbers.
func floats(op string, x *tensor.Tensor) *tensor.Tensor {
	checkReal(op, x)
	return x.To(max(x.DType(), tensor.Float32))
}

// ReLU returns the layer max(x, 0).
func ReLU() Layer { return activation("ReLU", rectifier{}.of) }

// LeakyReLU returns the layer that is x above zero, and slope × x elsewhere.
func LeakyReLU(slope float64) Layer { return activation("LeakyReLU", rectifier{slope}.of, slope) }

func (r rectifier) of(x *tensor.Tensor) *tensor.Tensor {
	if r.slope < 0 || r.slope > 1 {
		return tensor.Where(x.Greater(0), x, x.Mul(r.slope))
	}
	return tensorOf(r.Redo(cast.Values(x)))
}

// ELU returns the layer that is x above zero, and eˣ − 1 elsewhere.
func ELU() Layer {
	return activation("ELU", func(x *tensor.Tensor) *tensor.Tensor {
		positive := x.Greater(0)
		return tensor.Where(positive, x, tensor.Where(positive, 0, x).Expm1()) // an overflow would spoil the gradient
	})
}

// GELU returns the layer x Φ(x), where Φ is the standard normal distribution function.
func GELU() Layer {
	return activation("GELU", func(x *tensor.Tensor) *tensor.Tensor { return x.Mul(x.Mul(1 / math.Sqrt2).Erf().Add(1).Mul(0.5)) })
}

// SiLU returns the layer x / (1 + e⁻ˣ).
func SiLU() Layer {
	return activation("SiLU", func(x *tensor.Tensor) *tensor.Tensor { return x.Mul(x.Sigmoid()) })
}

// Sigmoid returns the layer 1 / (1 + e⁻ˣ).
func Sigmoid() Layer { return activation("Sigmoid", (*tensor.Tensor).Sigmoid) }

// Tanh returns the layer tanh x.
func Tanh() Layer { return activation("Tanh", (*tensor.Tensor).Tanh) }

// Softplus returns the layer log(1 + eˣ), which is taken to be x above 20.
func Softplus() Layer {
	return activation("Softplus", func(x *tensor.Tensor) *tensor.Tensor {
		large := x.Greater(20)
		return tensor.Where(large, x, tensor.Where(large, 0, x).Exp().Log1p())
	})
}

// Softmax returns the layer eˣ / Σ eˣ, with the sum along an axis.
func Softmax(axis int) Layer {
	return activation("Softmax", func(x *tensor.Tensor) *tensor.Tensor {
		powers := x.Sub(x.Detach().MaxKeep(axis)).Exp()
		return powers.Div(powers.SumKeep(axis))
	}, axis)
}
