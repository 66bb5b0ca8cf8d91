package linalg

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/blas/cblas128"
)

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
		for i := range h.direction {
			h.direction[i] = x.Data[i*x.Inc] / pivot
		}
		h.direction[0], h.factor = 1, -pivot/complex(length, 0)
	}
	return h, length
}

func (h reflection) inverse() reflection { return reflection{h.direction, cmplx.Conj(h.factor)} }

// applyBelow multiplies by h, from the left, the part of a matrix that starts at a row and a column.
func (h reflection) applyBelow(a []complex128, columns, row, first int) {
	sums := vector(make([]complex128, columns-first))
	part := func(i int) cblas128.Vector { return vector(a[(row+i)*columns:][first:columns]) }
	for i, z := range h.direction {
		cblas128.Axpy(cmplx.Conj(z), part(i), sums)
	}
	for i, z := range h.direction {
		cblas128.Axpy(-h.factor*z, sums, part(i))
	}
}

// applyBeside multiplies by h, from the right, the square or tall part of a matrix that starts at its element (k, k).
func (h reflection) applyBeside(a []complex128, columns, k int) {
	direction := vector(conjugates(h.direction))
	for row := k; row < len(a)/columns; row++ {
		y := vector(a[row*columns:][k:columns])
		cblas128.Axpy(-h.factor*cblas128.Dotc(direction, y), direction, y)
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
