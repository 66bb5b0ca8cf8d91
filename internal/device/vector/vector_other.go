//go:build !amd64

package vector

import "unsafe"

const available = false

// These are never called.

func fill(dst unsafe.Pointer, bytes int, element unsafe.Pointer, size int) {}

func copyRows(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, rows, bytes int) {}

func transposeSquares(size int, dst unsafe.Pointer, dstStride, dstStep int, src unsafe.Pointer, srcStride, srcStep, count int) {
}

func tileSingles(c unsafe.Pointer, cStride int, a unsafe.Pointer, aStride int, b unsafe.Pointer, rows, depth int, add bool) {
}

func tileDoubles(c unsafe.Pointer, cStride int, a unsafe.Pointer, aStride int, b unsafe.Pointer, rows, depth int, add bool) {
}

func dotsSingles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int) {}

func dotsDoubles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int) {}

func addScaledSingles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int) {}

func addScaledDoubles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int) {}
