// Package linalg factorises row-major matrices on the host, in double precision, through gonum.
// That has only real factorisations, so complex problems are made real, or are solved by reflections.
//
// The functions for one matrix take one that is finite, and may destroy their inputs.
package linalg

import (
	"math"
	"math/cmplx"
	"slices"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

type number interface{ float64 | complex128 }

// routines are the functions for one type. Those that return a bool report whether they succeeded.
type routines[T number] struct {
	conj     func(T) T
	largest  func(T) float64 // of its parts, in magnitude
	svd      func(a []T, m, n int, u []T, s []float64, v []T) bool
	eigh     func(a []T, n int, values []float64, vectors []T) bool
	qr       func(a []T, m, n int, q, r []T)
	cholesky func(a []T, n int) bool
	solve    func(a, b []T, n, k int) bool
	// substitute sets the n×k matrix x to r⁻¹·qᴴ·b.
	substitute func(q, r, b []T, m, n, k int, x []T)
}

var (
	reals     = routines[float64]{func(x float64) float64 { return x }, math.Abs, svd, eigh, qr, cholesky, solve, substitute}
	complexes = routines[complex128]{
		cmplx.Conj, func(z complex128) float64 { return max(math.Abs(real(z)), math.Abs(imag(z))) },
		svdComplex, eighComplex, qrComplex, choleskyComplex, solveComplex, substituteComplex,
	}
)

// Factorise works on matrix i of a batch. The arrays are whole and in their Wide types, and the results start as zeros.
// The error is a device.Breakdown.
func Factorise(spec device.Factorisation, i int, inputs, results [][]byte) error {
	ofItem := func(arrays [][]byte) (items [][]byte) {
		for _, array := range arrays {
			size := len(array) / spec.Batch
			items = append(items, array[i*size:][:size])
		}
		return items
	}
	factorise := reals.factorise
	if spec.Type.Kind() == dtype.Complex {
		factorise = complexes.factorise
	}
	if !factorise(spec, ofItem(inputs), ofItem(results)) {
		return device.Breakdown(i)
	}
	return nil
}

func (r *routines[T]) factorise(spec device.Factorisation, in, out [][]byte) bool {
	a, first, m, n := as[T](in[0]), as[T](out[0]), spec.M, spec.N
	if spec.Method == device.Eigh || spec.Method == device.Cholesky {
		r.mirrorLower(a, n)
	}
	if slices.ContainsFunc(as[float64](in[0]), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		fillNaN(out)
		return true
	}
	switch spec.Method {
	case device.SVD:
		if !r.svd(a, m, n, first, as[float64](out[1]), as[T](out[2])) {
			fillNaN(out)
		}
		r.adjoin(as[T](out[2]), n)
	case device.Eigh:
		if !r.eigh(a, n, as[float64](out[0]), as[T](out[1])) {
			fillNaN(out)
		}
	case device.QR:
		r.qr(a, m, n, first, as[T](out[1]))
	case device.Cholesky:
		copyTriangle(first, a, n, func(row, column int) bool { return column <= row })
		return r.cholesky(first, n)
	case device.Solve:
		copy(first, as[T](in[1]))
		return r.solve(a, first, n, spec.Sides)
	case device.Lstsq:
		q, triangle := make([]T, m*n), make([]T, n*n)
		r.qr(a, m, n, q, triangle)
		if r.dependent(triangle, n, spec.Tolerance) {
			return false
		}
		r.substitute(q, triangle, as[T](in[1]), m, n, spec.Sides, first)
	}
	return true
}

// mirrorLower makes a Hermitian matrix of a's lower triangle.
func (r *routines[T]) mirrorLower(a []T, n int) {
	for i := range n {
		for j := range i {
			a[j*n+i] = r.conj(a[i*n+j])
		}
		if z, ok := any(&a[i*n+i]).(*complex128); ok {
			*z = complex(real(*z), 0)
		}
	}
}

// adjoin replaces a square matrix with its conjugate transpose.
func (r *routines[T]) adjoin(a []T, n int) {
	for i := range n {
		for j := range i + 1 {
			a[i*n+j], a[j*n+i] = r.conj(a[j*n+i]), r.conj(a[i*n+j])
		}
	}
}

// dependent applies a Factorisation's Tolerance to a triangle.
func (r *routines[T]) dependent(triangle []T, n int, tolerance float64) bool {
	for i := range n {
		for j := i; j < n; j++ {
			if r.largest(triangle[j*n+j]) <= tolerance*r.largest(triangle[i*n+j]) {
				return true
			}
		}
	}
	return false
}

// copyTriangle copies some of the elements of dst's rows, and leaves the others alone.
func copyTriangle[T number](dst, src []T, columns int, inside func(row, column int) bool) {
	for i := range dst {
		if inside(i/columns, i%columns) {
			dst[i] = src[i]
		}
	}
}

func upper(row, column int) bool { return row <= column }

func as[T number](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(T(0))))
}

func fillNaN(arrays [][]byte) {
	for _, array := range arrays {
		parts := as[float64](array)
		for i := range parts {
			parts[i] = math.NaN()
		}
	}
}
