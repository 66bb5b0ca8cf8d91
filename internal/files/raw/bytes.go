package raw

import "unsafe"

// View gives b as elements of type T, for which it must be aligned.
func View[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

// Aligned returns n bytes that can be viewed as any type.
func Aligned(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, n/8+1)[0])), n)
}

// CeilDiv is a/b, rounded up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// PackBits turns Bools into bits, highest first, in place.
func PackBits(row []byte) []byte {
	size := CeilDiv(len(row), 8)
	for i := range size {
		var packed byte
		for k, bit := range row[8*i : min(8*i+8, len(row))] {
			packed |= bit << (7 - k)
		}
		row[i] = packed
	}
	return row[:size]
}
