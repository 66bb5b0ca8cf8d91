package tiff

import "gokernel/internal/files/raw"

// unpackBits fills dst with integers of one or two bytes from a stream of bits, highest first.
func unpackBits(dst []byte, size int, src []byte, bits int) {
	var window uint32
	for have := 0; len(dst) > 0; dst = dst[size:] {
		for ; have < bits; have += 8 {
			window, src = window<<8|uint32(src[0]), src[1:]
		}
		have -= bits
		value := window >> have & (1<<bits - 1)
		for i := range size {
			dst[i] = byte(value >> (8 * i))
		}
	}
}

// undoDifferencing adds to each little-endian integer the one that is distance places before it.
func undoDifferencing(row []byte, size, distance int) {
	switch size {
	case 1:
		runningSums(row, distance)
	case 2:
		runningSums(raw.View[uint16](row), distance)
	case 4:
		runningSums(raw.View[uint32](row), distance)
	case 8:
		runningSums(raw.View[uint64](row), distance)
	}
}

func runningSums[T uint8 | uint16 | uint32 | uint64](row []T, distance int) {
	for i := distance; i < len(row); i++ {
		row[i] += row[i-distance]
	}
}

// interleaveBytes rebuilds little-endian numbers from a row that has all their highest bytes,
// then all their next bytes, and so on.
func interleaveBytes(dst, src []byte, size int) {
	count := len(src) / size
	for rank := range size {
		for i, b := range src[rank*count:][:count] {
			dst[i*size+size-1-rank] = b
		}
	}
}
