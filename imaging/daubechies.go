package imaging

import (
	"math"
	"math/cmplx"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// mostMoments is as far as the roots below are good to about twelve digits.
const mostMoments = 20

var scalingFilters = sync.OnceValue(func() map[string][]float64 {
	named := map[string][]float64{"haar": daubechies(1)}
	for moments := 1; moments <= mostMoments; moments++ {
		named["db"+strconv.Itoa(moments)] = daubechies(moments)
	}
	return named
})

// scalingFilter gives a wavelet's low-pass filter, or nil.
func scalingFilter(wavelet string) []float64 { return scalingFilters()[wavelet] }

// daubechies gives the filter of least phase with some vanishing moments, by spectral factorisation. It has that
// many zeros at −1, and one for each root y of Σ C(moments−1+k, k) yᵏ: the z inside the unit circle with z + 1/z = 2 − 4y.
func daubechies(moments int) []float64 {
	product := []complex128{1}
	addZero := func(z complex128) {
		product = append(product, 0)
		for i := len(product) - 1; i > 0; i-- {
			product[i] -= z * product[i-1]
		}
	}
	inFourY := []float64{1} // which keeps the coefficients of one size
	for k := 1; k < moments; k++ {
		inFourY = append(inFourY, inFourY[k-1]*float64(moments-1+k)/float64(4*k))
	}
	for _, root := range roots(inFourY) {
		middle := 1 - root/2
		z := middle + cmplx.Sqrt(middle*middle-1)
		if cmplx.Abs(z) > 1 {
			z = 1 / z
		}
		addZero(z)
	}
	for range moments {
		addZero(-1)
	}
	filter, sum := make([]float64, len(product)), 0.0
	for _, c := range product {
		sum += real(c)
	}
	for i, c := range product {
		filter[i] = real(c) * math.Sqrt2 / sum
	}
	return filter
}

// roots are the eigenvalues of a polynomial's companion matrix. The constant coefficient comes first.
func roots(coefficients []float64) []complex128 {
	n := len(coefficients) - 1
	if n == 0 {
		return nil
	}
	companion := mat.NewDense(n, n, nil)
	for i := range n {
		companion.Set(i, n-1, -coefficients[i]/coefficients[n])
		if i > 0 {
			companion.Set(i, i-1, 1)
		}
	}
	var eigen mat.Eigen
	eigen.Factorize(companion, mat.EigenNone) // Values panics if it has failed
	return eigen.Values(nil)
}
