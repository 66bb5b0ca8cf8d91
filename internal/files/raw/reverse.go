package raw

import "slices"

// Reverse flips one axis of a row-major array, in place.
func Reverse(data []byte, shape []int, axis int) {
	if len(data) == 0 {
		return
	}
	size := len(data)
	for _, n := range shape[:axis] {
		size /= n
	}
	item := size / shape[axis]
	var spare [4096]byte
	for run := range slices.Chunk(data, size) {
		for i, j := 0, size-item; i < j; i, j = i+item, j-item {
			for a, b := run[i:][:item], run[j:][:item]; len(a) > 0; {
				n := copy(spare[:], a)
				copy(a, b[:n])
				copy(b, spare[:n])
				a, b = a[n:], b[n:]
			}
		}
	}
}
