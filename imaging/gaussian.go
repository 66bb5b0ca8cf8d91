package imaging

import (
	"math"

	"gokernel/tensor"
)

// GaussianFilter blurs x as SciPy's gaussian_filter does: the kernel ends at four standard deviations, and the image is
// continued by tensor.PadSymmetric. It takes one deviation in pixels for all axes, or one for each. Zero leaves an axis alone.
//
//gokernel:lazy
func GaussianFilter(x *tensor.Tensor, sigmas ...float64) *tensor.Tensor {
	const name, widest = "GaussianFilter", 1e5
	checkGiven(name, x)
	sigmas = forEachAxis(name, "sigma", x, sigmas)
	for _, sigma := range sigmas {
		if !(sigma >= 0 && sigma <= widest) {
			panic(misuse(name, "a sigma must be from 0 to %v, not %v", widest, sigma))
		}
	}
	return tensor.Scope(func() *tensor.Tensor {
		return repeated(0, x.NDim(), inexact(x), func(axis int, x *tensor.Tensor) *tensor.Tensor {
			radius := int(4*sigmas[axis] + 0.5)
			if radius == 0 || x.Size() == 0 {
				return x
			}
			weights := gaussian(sigmas[axis], radius, 2*x.Shape()[axis])
			return correlated(x.PadAxis(axis, len(weights)/2, len(weights)/2, tensor.PadSymmetric), axis, 1, weights)
		})
	})
}

// gaussian gives the kernel from −radius to radius. Weights that are a period apart meet equal
// pixels, so they are added up, and the kernel reaches no further than half a period either way.
func gaussian(sigma float64, radius, period int) []float64 {
	reach := min(radius, period/2)
	weights, total := make([]float64, 2*reach+1), 0.0
	for i := -radius; i <= radius; i++ {
		weight := math.Exp(-float64(i) * float64(i) / (2 * sigma * sigma))
		weights[((i+reach)%period+period)%period] += weight
		total += weight
	}
	for i := range weights {
		weights[i] /= total
	}
	return weights
}
