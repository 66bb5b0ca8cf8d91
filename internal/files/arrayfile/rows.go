package arrayfile

// packBits turns Bools into bits, highest first, in place.
func packBits(row []byte) []byte {
	size := ceilDiv(len(row), 8)
	for i := range size {
		var packed byte
		for k, bit := range row[8*i : min(8*i+8, len(row))] {
			packed |= bit << (7 - k)
		}
		row[i] = packed
	}
	return row[:size]
}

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

// accumulate undoes differencing: it adds to each little-endian integer the one distance before it.
func accumulate(row []byte, size, distance int) {
	switch size {
	case 1:
		runningSums(row, distance)
	case 2:
		runningSums(view[uint16](row), distance)
	case 4:
		runningSums(view[uint32](row), distance)
	case 8:
		runningSums(view[uint64](row), distance)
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
