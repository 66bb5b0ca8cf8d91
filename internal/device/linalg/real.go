package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// svd factorises an m×n matrix, m ≥ n, as u·diag(s)·vᵀ, with u m×n.
func svd(a []float64, m, n int, u, s, v []float64) bool {
	var factors mat.SVD
	if !factors.Factorize(mat.NewDense(m, n, a), mat.SVDThin) {
		return false
	}
	factors.UTo(mat.NewDense(m, n, u))
	factors.Values(s)
	factors.VTo(mat.NewDense(n, n, v))
	return true
}

func eigh(a []float64, n int, values, vectors []float64) (converged bool) {
	copy(vectors, a)
	withWork(func(work []float64, length int) {
		converged = lapack64.Syev(lapack.EVCompute, symmetric(vectors, n), values, work, length)
	})
	return converged
}

func qr(a []float64, m, n int, q, r []float64) {
	k := min(m, n)
	scales := make([]float64, k)
	withWork(func(work []float64, length int) { lapack64.Geqrf(general(a, m, n), scales, work, length) })
	copyTriangle(r, a, n, upper)
	for row := range m {
		copy(q[row*k:][:k], a[row*n:])
	}
	withWork(func(work []float64, length int) { lapack64.Orgqr(general(q, m, k), scales, work, length) })
}

// cholesky replaces a's lower triangle with its factor.
func cholesky(a []float64, n int) bool {
	_, definite := lapack64.Potrf(symmetric(a, n))
	return definite
}

// solve overwrites the n×k matrix b with x such that a·x = b.
func solve(a, b []float64, n, k int) bool {
	factors, pivots := general(a, n, n), make([]int, n)
	if !lapack64.Getrf(factors, pivots) {
		return false
	}
	lapack64.Getrs(blas.NoTrans, factors, general(b, n, k), pivots)
	return true
}

func substitute(q, r, b []float64, m, n, k int, x []float64) {
	blas64.Gemm(blas.Trans, blas.NoTrans, 1, general(q, m, n), general(b, m, k), 0, general(x, n, k))
	blas64.Trsm(blas.Left, blas.NoTrans, 1, blas64.Triangular{N: n, Stride: n, Data: r, Uplo: blas.Upper, Diag: blas.NonUnit}, general(x, n, k))
}

// withWork calls a LAPACK routine twice: to ask how much work space it wants, and with that.
func withWork(routine func(work []float64, length int)) {
	wanted := []float64{0}
	routine(wanted, -1)
	routine(make([]float64, int(wanted[0])), int(wanted[0]))
}

func general(a []float64, rows, columns int) blas64.General {
	return blas64.General{Rows: rows, Cols: columns, Stride: columns, Data: a}
}

func symmetric(a []float64, n int) blas64.Symmetric {
	return blas64.Symmetric{N: n, Stride: n, Data: a, Uplo: blas.Lower}
}
