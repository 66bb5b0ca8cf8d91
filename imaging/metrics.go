package imaging

import (
	"math"
	"slices"

	"gokernel/tensor"
)

// PSNR returns the peak signal-to-noise ratio of x in decibels, as a tensor without axes. The data range is the
// distance between the least and the greatest possible value, such as 1 or 255. Equal images give +Inf.
//
//gokernel:lazy
func PSNR(x, truth *tensor.Tensor, dataRange float64) *tensor.Tensor {
	checkCompared("PSNR", x, truth, dataRange)
	return tensor.Scope(func() *tensor.Tensor {
		rootMeanSquare := inexact(x).Sub(inexact(truth)).Norm().Div(math.Sqrt(float64(x.Size())))
		return tensor.Div(dataRange, rootMeanSquare).Log10().Mul(20)
	})
}

// SSIM returns the mean structural similarity of two real images, as a tensor without axes. It has scikit-image's
// defaults: a uniform window of 7 pixels along every axis, sample covariances, K1 = 0.01 and K2 = 0.03.
//
// If axes are given, the window has only those, and the others are channels: SSIM(x, truth, 1, 0, 1) is for height × width × colour.
//
//gokernel:lazy
func SSIM(x, truth *tensor.Tensor, dataRange float64, axes ...int) *tensor.Tensor {
	const name, side, k1, k2 = "SSIM", 7, 0.01, 0.03
	checkCompared(name, x, truth, dataRange)
	checkReal(name, x)
	checkReal(name, truth)
	axes = checkedAxes(name, x, axes)
	if len(axes) == 0 || slices.ContainsFunc(axes, func(axis int) bool { return x.Shape()[axis] < side }) {
		panic(misuse(name, "%s is shorter than the window of %d on one of the axes %v; if it has channels or a batch, give the image's own axes last, as in SSIM(x, truth, 1, -2, -1)",
			describe(x), side, axes))
	}
	windowed := func(t *tensor.Tensor) *tensor.Tensor {
		return repeated(0, len(axes), t, func(i int, t *tensor.Tensor) *tensor.Tensor {
			return correlated(t, axes[i], 1, slices.Repeat([]float64{1.0 / side}, side))
		})
	}
	return tensor.Scope(func() *tensor.Tensor {
		x, y := inexact(x).Div(dataRange), inexact(truth).Div(dataRange)
		// The formula is in sums and differences, from which the means have been taken, so that its subtractions cost few digits.
		pixels := math.Pow(side, float64(len(axes)))
		moments := func(t *tensor.Tensor) (squaredMean, variance *tensor.Tensor) {
			level := t.Detach().MeanKeep(axes...)
			t = t.Sub(level)
			mean := windowed(t)
			return mean.Add(level).Square(), windowed(t.Square()).Sub(mean.Square()).Mul(pixels / (pixels - 1))
		}
		similarity := func(ofSum, ofDifference *tensor.Tensor, k float64) *tensor.Tensor {
			ofSum = ofSum.Add(2 * k * k)
			return ofSum.Sub(ofDifference).Div(ofSum.Add(ofDifference))
		}
		sumMean, sumVariance := moments(x.Add(y))
		differenceMean, differenceVariance := moments(x.Sub(y))
		return similarity(sumMean, differenceMean, k1).Mul(similarity(sumVariance, differenceVariance, k2)).Mean()
	})
}

func checkCompared(op string, x, truth *tensor.Tensor, dataRange float64) {
	checkGiven(op, x, truth)
	if !slices.Equal(x.Shape(), truth.Shape()) || x.Size() == 0 {
		panic(misuse(op, "%s and %s must have one shape, which is not empty", describe(x), describe(truth)))
	}
	// A NaN gives NaN, so that a range may be read from a tensor in an estimate.
	if dataRange <= 0 || math.IsInf(dataRange, 1) {
		panic(misuse(op, "the data range must be positive and finite, such as 1 or 255, not %v", dataRange))
	}
}
