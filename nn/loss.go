package nn

import (
	"slices"

	"gokernel/tensor"
)

// MSE returns the mean of |prediction − target|². The two must have one shape.
func MSE(prediction, target *tensor.Tensor) *tensor.Tensor {
	return tensor.Scope(func() *tensor.Tensor {
		d := difference("MSE", prediction, target)
		return d.Mul(d.Conj()).Real().Mean()
	})
}

// L1 returns the mean of |prediction − target|. The two must have one shape.
func L1(prediction, target *tensor.Tensor) *tensor.Tensor {
	return tensor.Scope(func() *tensor.Tensor { return difference("L1", prediction, target).Abs().Mean() })
}

// difference does not broadcast, which would silently compare every prediction with every target.
func difference(op string, prediction, target *tensor.Tensor) *tensor.Tensor {
	if !slices.Equal(given(op, prediction), given(op, target)) {
		panic(misuse(op, "the prediction is %s and the target %s, and they must have one shape", describe(prediction), describe(target)))
	}
	return prediction.To(max(prediction.DType(), tensor.Float32)).Sub(target)
}
