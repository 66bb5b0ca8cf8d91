package fft

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
)

var benchShapes = [][]int{{512, 512}, {600, 800}, {2048, 2048}, {343, 343}, {509, 509}, {1 << 20}, {1000003}}

func BenchmarkComplex(b *testing.B) {
	for _, dims := range benchShapes {
		b.Run(fmt.Sprint(dims), func(b *testing.B) {
			src, dst := noise[complex64, float32](product(dims)), make([]complex64, product(dims))
			for b.Loop() {
				Complex(b.Context(), dst, src, dims, false)
			}
		})
	}
}

func BenchmarkRealThereAndBack(b *testing.B) {
	for _, dims := range benchShapes {
		b.Run(fmt.Sprint(dims), func(b *testing.B) {
			src, dst := noise[float32, float32](product(dims)), make([]float32, product(dims))
			spectrum := make([]complex64, product(halved(dims)))
			for b.Loop() {
				RealToComplex(b.Context(), spectrum, src, dims)
				ComplexToReal(b.Context(), dst, spectrum, dims)
			}
		})
	}
}

// BenchmarkAgainstGonum transforms rows only, in double precision, which is what gonum offers.
// Run it with -cpu 1.
func BenchmarkAgainstGonum(b *testing.B) {
	for _, n := range []int{512, 600, 2048} {
		src, dst := noise[complex128, float64](64*n), make([]complex128, 64*n)
		b.Run(fmt.Sprint(n, "/ours"), func(b *testing.B) {
			for b.Loop() {
				Complex(b.Context(), dst, src, []int{n}, false)
			}
		})
		b.Run(fmt.Sprint(n, "/gonum"), func(b *testing.B) {
			plan := fourier.NewCmplxFFT(n)
			for b.Loop() {
				for i := 0; i < len(src); i += n {
					plan.Coefficients(dst[i:i+n], src[i:i+n])
				}
			}
		})
	}
}
