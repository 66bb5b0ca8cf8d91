package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// svdComplex makes a real and bidiagonal, by reflections from both sides.
func svdComplex(a []complex128, m, n int, u []complex128, s []float64, v []complex128) bool {
	left, right := make([]reflection, n), make([]reflection, n-1)
	bidiagonal := make([]float64, n*n)
	for k := range n {
		left[k], bidiagonal[k*n+k] = annihilating(column(a, n, k, k))
		left[k].inverse().applyBelow(a, n, k, k+1)
		if k+1 < n {
			right[k], bidiagonal[k*n+k+1] = annihilating(vector(conjugates(a[k*n+k+1 : (k+1)*n])))
			right[k].applyBeside(a, n, k+1)
		}
	}
	realU, realV := make([]float64, n*n), make([]float64, n*n)
	converged := svd(bidiagonal, n, n, realU, s, realV)
	reflected(u[:m*n], realU, n, left, 0)
	reflected(v, realV, n, right, 1)
	return converged
}

// eighComplex makes a real and tridiagonal, by the same reflections from both sides.
func eighComplex(a []complex128, n int, values []float64, vectors []complex128) bool {
	reflections, beside := make([]reflection, n-1), make([]float64, n-1)
	for k := range reflections {
		reflections[k], beside[k] = annihilating(column(a, n, k+1, k))
		reflections[k].inverse().applyBelow(a, n, k+1, k+1)
		reflections[k].applyBeside(a, n, k+1)
	}
	for k := range values {
		values[k] = real(a[k*n+k])
	}
	realVectors := make([]float64, n*n)
	converged := gonum.Implementation{}.Dsteqr(lapack.EVTridiag, n, values, beside, realVectors, n, make([]float64, 2*n))
	reflected(vectors, realVectors, n, reflections, 1)
	return converged
}

// reflected fills zeros with the product of some reflections and a real matrix. The first of them starts at a row.
func reflected(dst []complex128, matrix []float64, columns int, reflections []reflection, row int) {
	for i, x := range matrix {
		dst[i] = complex(x, 0)
	}
	for k, h := range slices.Backward(reflections) {
		h.applyBelow(dst, columns, row+k, 0)
	}
}

func qrComplex(a []complex128, m, n int, q, r []complex128) {
	reflections := make([]reflection, min(m, n))
	for k := range reflections {
		h, length := annihilating(column(a, n, k, k))
		if imag(a[k*n+k]) == 0 && !slices.ContainsFunc(h.direction[1:], func(z complex128) bool { return z != 0 }) {
			h.factor, length = 0, real(a[k*n+k]) // LAPACK does not turn such a column round
		}
		h.inverse().applyBelow(a, n, k, k+1)
		reflections[k], a[k*n+k] = h, complex(length, 0)
	}
	copyTriangle(r, a, n, upper)
	for k, h := range slices.Backward(reflections) {
		q[k*len(reflections)+k] = 1
		h.applyBelow(q, len(reflections), k, k)
	}
}

func choleskyComplex(a []complex128, n int) bool {
	for i := range n {
		row := a[i*n:]
		for j := range i {
			row[j] = (row[j] - cblas128.Dotc(vector(a[j*n:][:j]), vector(row[:j]))) / a[j*n+j]
		}
		square := real(row[i] - cblas128.Dotc(vector(row[:i]), vector(row[:i])))
		if !(square > 0) {
			return false
		}
		row[i] = complex(math.Sqrt(square), 0)
	}
	return true
}

// solveComplex solves the real system of twice the size that has the parts of x in alternate rows.
func solveComplex(a, b []complex128, n, k int) bool {
	system, sides := make([]float64, 4*n*n), make([]float64, 2*n*k)
	for i, z := range a {
		at := i/n*4*n + i%n*2
		system[at], system[at+1], system[at+2*n], system[at+2*n+1] = real(z), -imag(z), imag(z), real(z)
	}
	for i, z := range b {
		sides[i+i/k*k], sides[i+i/k*k+k] = real(z), imag(z)
	}
	regular := solve(system, sides, 2*n, k)
	for i := range b {
		b[i] = complex(sides[i+i/k*k], sides[i+i/k*k+k])
	}
	return regular
}

func substituteComplex(q, r, b []complex128, m, n, k int, x []complex128) {
	matrix := func(a []complex128, rows, columns int) cblas128.General {
		return cblas128.General{Rows: rows, Cols: columns, Stride: columns, Data: a}
	}
	cblas128.Gemm(blas.ConjTrans, blas.NoTrans, 1, matrix(q, m, n), matrix(b, m, k), 0, matrix(x, n, k))
	cblas128.Trsm(blas.Left, blas.NoTrans, 1, cblas128.Triangular{N: n, Stride: n, Data: r, Uplo: blas.Upper, Diag: blas.NonUnit}, matrix(x, n, k))
}
