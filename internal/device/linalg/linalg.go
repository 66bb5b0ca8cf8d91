// Package linalg factorises row-major matrices on the host, in double precision, through gonum.
// That has only real factorisations, so complex problems are first made real.
package linalg

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// ErrSingular is the error of a system without a single solution.
var ErrSingular = errors.New("the matrix is singular")

// Solve overwrites the n×k matrix b with x such that a·x = b. It destroys a.
func Solve(a, b []float64, n, k int) error {
	if !finite(a) {
		fillNaN(b)
		return nil
	}
	factors, pivots := mat.NewDense(n, n, a).RawMatrix(), make([]int, n)
	if !lapack64.Getrf(factors, pivots) {
		return ErrSingular
	}
	lapack64.Getrs(blas.NoTrans, factors, mat.NewDense(n, k, b).RawMatrix(), pivots)
	return nil
}

// SolveComplex is Solve, by the real system of twice the size that has the parts of x in alternate rows.
func SolveComplex(a, b []complex128, n, k int) error {
	system, sides := make([]float64, 4*n*n), make([]float64, 2*n*k)
	for i, z := range a {
		at := i/n*4*n + i%n*2
		system[at], system[at+1], system[at+2*n], system[at+2*n+1] = real(z), -imag(z), imag(z), real(z)
	}
	for i, z := range b {
		sides[i+i/k*k], sides[i+i/k*k+k] = real(z), imag(z)
	}
	err := Solve(system, sides, 2*n, k)
	for i := range b {
		b[i] = complex(sides[i+i/k*k], sides[i+i/k*k+k])
	}
	return err
}

// SVD factorises an m×n matrix, m ≥ n, as u·diag(s)·vᵀ, with u m×n. All is NaN if a is not finite.
func SVD(a []float64, m, n int, u, s, v []float64) {
	var svd mat.SVD
	if !finite(a) || !svd.Factorize(mat.NewDense(m, n, a), mat.SVDThin) {
		fillNaN(u, s, v)
		return
	}
	svd.UTo(mat.NewDense(m, n, u))
	svd.Values(s)
	svd.VTo(mat.NewDense(n, n, v))
}

func finite(a []float64) bool {
	return !slices.ContainsFunc(a, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func fillNaN(arrays ...[]float64) {
	for _, array := range arrays {
		for i := range array {
			array[i] = math.NaN()
		}
	}
}
