package fft

import (
	"context"
	"fmt"
	"slices"
	"unsafe"
)

// Complex writes the transform of src to dst, which has the same length.
// It leaves src unchanged.
func Complex[C complex64 | complex128](ctx context.Context, dst, src []C, dims []int, inverse bool) {
	if !checkShapes(len(dst), dims, len(src), dims) {
		return
	}
	if unsafe.Sizeof(src[0]) == unsafe.Sizeof(complex64(0)) {
		transformAxes(ctx, view[cx[float32]](dst), view[cx[float32]](src), dims, 1, inverse)
	} else {
		transformAxes(ctx, view[cx[float64]](dst), view[cx[float64]](src), dims, 1, inverse)
	}
}

// RealToComplex writes the forward transform of src to dst, leaving out the half that mirrors
// the other: where the last axis of src has length n, that of dst has n/2+1.
// It leaves src unchanged. F and C must have the same precision.
func RealToComplex[F float32 | float64, C complex64 | complex128](ctx context.Context, dst []C, src []F, dims []int) {
	if !checkShapes(len(src), dims, len(dst), halved(dims)) {
		return
	}
	spectrum, last := parts[F](dst), len(dims)-1
	forwardRealRows(ctx, spectrum, src, dims[last])
	transformAxes(ctx, spectrum, spectrum, dims[:last], dims[last]/2+1, false)
}

// ComplexToReal undoes RealToComplex, up to a factor of the product of dims, which are those of dst.
// Like NumPy, it ignores the imaginary parts that a real signal's spectrum cannot have.
// It may overwrite src. F and C must have the same precision.
func ComplexToReal[F float32 | float64, C complex64 | complex128](ctx context.Context, dst []F, src []C, dims []int) {
	if !checkShapes(len(dst), dims, len(src), halved(dims)) {
		return
	}
	spectrum, last := parts[F](src), len(dims)-1
	transformAxes(ctx, spectrum, spectrum, dims[:last], dims[last]/2+1, true)
	inverseRealRows(ctx, dst, spectrum, dims[last])
}

// halved gives the axes of the spectrum of a real signal with axes dims.
func halved(dims []int) []int {
	half := slices.Clone(dims)
	if last := len(half) - 1; last >= 0 {
		half[last] = half[last]/2 + 1
	}
	return half
}

// checkShapes panics unless arrays of lenA and lenB elements are equal batches of their shapes.
// It reports whether there is anything to transform.
func checkShapes(lenA int, dimsA []int, lenB int, dimsB []int) bool {
	if len(dimsA) == 0 || slices.Min(dimsA) < 0 {
		panic(fmt.Errorf("fft: cannot transform axes %v", dimsA))
	}
	if lenA == 0 && lenB == 0 {
		return false
	}
	a, b := product(dimsA), product(dimsB)
	if a == 0 || lenA%a != 0 || lenA/a*b != lenB {
		panic(fmt.Errorf("fft: %d and %d elements are not equal batches of %v and %v", lenA, lenB, dimsA, dimsB))
	}
	return true
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}
