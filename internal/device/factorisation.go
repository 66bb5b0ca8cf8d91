package device

import (
	"errors"
	"fmt"

	"gokernel/internal/dtype"
)

// Method is what a Factorisation does with each M×N matrix. K is the lesser of M and N.
type Method uint8

// The methods, and their results.
const (
	SVD      Method = iota // U, M×N; the N singular values, descending; Vᴴ, N×N. M is at least N.
	Eigh                   // of the lower triangle: the N eigenvalues, ascending; the vectors, as columns
	QR                     // Q, M×K; R, K×N
	Cholesky               // of the lower triangle: the lower factor
	Solve                  // the solution, N×Sides, for a second input of M×Sides. M is N.
	Lstsq                  // likewise, by least squares. M is at least N.
)

func (m Method) String() string {
	return [...]string{SVD: "SVD", Eigh: "Eigh", QR: "QR", Cholesky: "Cholesky", Solve: "Solve", Lstsq: "Lstsq"}[m]
}

// A Factorisation works on Batch contiguous row-major matrices of a float or complex type. The results for
// a matrix that is not finite are NaN.
//
// It has several results and may fail on its values, so it is no Call and no part of a plan.
// Its Run waits until it knows whether it has, and may return ErrImprecise or a Breakdown.
type Factorisation struct {
	Method             Method
	Type               dtype.DType
	Batch, M, N, Sides int
	// Tolerance is for Lstsq. A column depends on earlier ones if, in R, its diagonal element is at most this part of its largest.
	Tolerance float64
}

var (
	// ErrHostOnly is the error of a back end that leaves factorisations to package linalg.
	ErrHostOnly = errors.New("factorisations run on the host")
	// ErrImprecise says that the results cannot be trusted in this precision, or from this library.
	ErrImprecise = errors.New("the factorisation is imprecise")
)

// A NoLibraryError is ErrHostOnly from a back end that could not load its library, with the reason.
type NoLibraryError struct{ Reason error }

func (e *NoLibraryError) Error() string { return e.Reason.Error() }
func (e *NoLibraryError) Unwrap() error { return ErrHostOnly }

// A Breakdown is the error of the matrix with that number in its batch. For Solve it is singular,
// for Cholesky it is not positive definite, and for Lstsq its columns may be dependent.
type Breakdown int

func (b Breakdown) Error() string {
	return fmt.Sprintf("the factorisation of matrix %d broke down", int(b))
}

// A Factor is the type and the shape of one result, for one matrix.
type Factor struct {
	Type  dtype.DType
	Shape []int
}

// Bytes is its size.
func (f Factor) Bytes() int {
	bytes := f.Type.Size()
	for _, length := range f.Shape {
		bytes *= length
	}
	return bytes
}

// Factors lists the results.
func (f Factorisation) Factors() []Factor {
	matrix := func(rows, columns int) Factor { return Factor{f.Type, []int{rows, columns}} }
	k := min(f.M, f.N)
	values := Factor{f.Type.Real(), []int{k}}
	switch f.Method {
	case SVD:
		return []Factor{matrix(f.M, k), values, matrix(k, f.N)}
	case Eigh:
		return []Factor{values, matrix(k, k)}
	case QR:
		return []Factor{matrix(f.M, k), matrix(k, f.N)}
	case Cholesky:
		return []Factor{matrix(k, k)}
	}
	return []Factor{matrix(f.N, f.Sides)}
}

func (f Factorisation) prepare(b Preparer) (Step, error) { return b.Factorise(f) }

// Flops is about the arithmetic for one matrix.
func (f Factorisation) Flops() float64 {
	passes := [...]float64{SVD: 30, Eigh: 10, QR: 4, Cholesky: 1, Solve: 2, Lstsq: 4}[f.Method]
	return passes * float64(f.Type.Size()/4) * float64(f.M) * float64(f.N+f.Sides) * float64(min(f.M, f.N))
}

// Cost has each array read once and written once.
func (f Factorisation) Cost() Cost {
	batch := float64(f.Batch)
	return Cost{Bytes: 2 * batch * float64(f.M*(f.N+f.Sides)*f.Type.Size()), Flops: batch * f.Flops()}
}

func (f Factorisation) String() string {
	return fmt.Sprintf("%v, %s%d×%d %v", f.Method, times(f.Batch), f.M, f.N, f.Type)
}
