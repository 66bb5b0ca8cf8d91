package nn

import (
	"math"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/tensor"
)

// MSE returns the mean of |prediction − target|². The two must have one shape.
func MSE(prediction, target *tensor.Tensor) *tensor.Tensor {
	return tensor.Scope(func() *tensor.Tensor {
		d := difference("MSE", prediction, target)
		// One square may overflow although the mean fits. That of a Float32 cannot in double precision.
		if wide := dtype.DType(d.DType()).Wide(); wide != dtype.DType(d.DType()) {
			return sumOfSquares(d.To(tensor.DType(wide))).Div(d.Size()).To(tensor.Float32)
		}
		plain := sumOfSquares(d).Div(d.Size())
		return tensor.Where(plain.IsInf(), d.Norm().Div(math.Sqrt(float64(d.Size()))).Square(), plain)
	})
}

func sumOfSquares(x *tensor.Tensor) *tensor.Tensor { return x.Mul(x.Conj()).Real().Sum() }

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
