package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var available = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// Here strides and steps count bytes.

//go:noescape
func fill(dst unsafe.Pointer, bytes int, element unsafe.Pointer, size int)

//go:noescape
func copyRows(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, rows, bytes int)

//go:noescape
func transposeSquares(size int, dst unsafe.Pointer, dstStride, dstStep int, src unsafe.Pointer, srcStride, srcStep, count int)

//go:noescape
func tileSingles(c unsafe.Pointer, cStride int, a unsafe.Pointer, aStride int, b unsafe.Pointer, rows, depth int, add bool)

//go:noescape
func tileDoubles(c unsafe.Pointer, cStride int, a unsafe.Pointer, aStride int, b unsafe.Pointer, rows, depth int, add bool)

//go:noescape
func dotsSingles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int)

//go:noescape
func dotsDoubles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int)

//go:noescape
func addScaledSingles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int)

//go:noescape
func addScaledDoubles(sums, a unsafe.Pointer, stride, rows int, x unsafe.Pointer, bytes int)
