package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas/cblas128"
)

// SVDComplex is SVD, with vᴴ for vᵀ. Reflections from both sides make a real and bidiagonal, which destroys it.
func SVDComplex(a []complex128, m, n int, u []complex128, s []float64, v []complex128) {
	var left, right []reflection
	bidiagonal := make([]float64, n*n)
	for k := range n {
		var h reflection
		h, bidiagonal[k*n+k] = annihilating(column(a, n, k, k))
		left = append(left, h)
		h.inverse().applyBelow(a, n, k, k+1)
		if k+1 < n {
			h, bidiagonal[k*n+k+1] = annihilating(vector(conjugates(a[k*n+k+1 : (k+1)*n])))
			right = append(right, h)
			onRows := reflection{conjugates(h.direction), h.factor}
			for row := k + 1; row < m; row++ {
				onRows.apply(vector(a[row*n+k+1 : (row+1)*n]))
			}
		}
	}
	realU, realV := make([]float64, n*n), make([]float64, n*n)
	SVD(bidiagonal, n, n, realU, s, realV)
	for i := range n * n {
		u[i], v[i] = complex(realU[i], 0), complex(realV[i], 0)
	}
	clear(u[n*n:])
	for k, h := range slices.Backward(left) {
		h.applyBelow(u, n, k, 0)
	}
	for k, h := range slices.Backward(right) {
		h.applyBelow(v, n, k+1, 0)
	}
}

// A reflection is the unitary matrix I − factor·direction·directionᴴ.
type reflection struct {
	direction []complex128
	factor    complex128
}

// annihilating finds the reflection whose inverse takes x to a real length times the first unit vector.
func annihilating(x cblas128.Vector) (h reflection, length float64) {
	h.direction = make([]complex128, x.N)
	length = -math.Copysign(cblas128.Nrm2(x), real(x.Data[0]))
	if length != 0 {
		pivot := x.Data[0] - complex(length, 0)
		cblas128.Axpy(1/pivot, x, vector(h.direction))
		h.direction[0], h.factor = 1, -pivot/complex(length, 0)
	}
	return h, length
}

func (h reflection) inverse() reflection { return reflection{h.direction, cmplx.Conj(h.factor)} }

func (h reflection) apply(y cblas128.Vector) {
	cblas128.Axpy(-h.factor*cblas128.Dotc(vector(h.direction), y), vector(h.direction), y)
}

// applyBelow reflects the columns of a matrix from first on, from a row down.
func (h reflection) applyBelow(a []complex128, columns, row, first int) {
	for j := first; j < columns; j++ {
		h.apply(column(a, columns, row, j))
	}
}

func column(a []complex128, columns, row, j int) cblas128.Vector {
	return cblas128.Vector{N: len(a)/columns - row, Inc: columns, Data: a[row*columns+j:]}
}

func vector(x []complex128) cblas128.Vector { return cblas128.Vector{N: len(x), Inc: 1, Data: x} }

func conjugates(x []complex128) []complex128 {
	result := make([]complex128, len(x))
	for i, z := range x {
		result[i] = cmplx.Conj(z)
	}
	return result
}
