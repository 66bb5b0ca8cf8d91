package device

// Paste copies each input, in order, into its box of the output. An input that has the output's
// address is there already.
type Paste []Box

// A Box is where contiguous bytes go in an array: Planes × Rows pieces of Run bytes. The other fields are in bytes too.
type Box struct {
	Planes, Rows, Run             int
	Start, PlaneStride, RowStride int
}

// Bytes is the size of what fills the box.
func (b Box) Bytes() int { return b.Planes * b.Rows * b.Run }

// BoxIn locates the part of a row-major array that has the given corner and lengths. It reports false if
// that takes more strides than a Box has.
func BoxIn(shape, corner, lengths []int, elementBytes int) (b Box, ok bool) {
	counts, strides := []int{elementBytes}, []int{1} // the innermost first
	stride := elementBytes
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if last := len(counts) - 1; counts[last]*strides[last] == stride {
			counts[last] *= lengths[axis]
		} else if lengths[axis] > 1 {
			counts, strides = append(counts, lengths[axis]), append(strides, stride)
		}
		b.Start += corner[axis] * stride
		stride *= shape[axis]
	}
	ok = len(counts) <= 3
	counts, strides = append(counts, 1, 1), append(strides, 0, 0)
	b.Run, b.Rows, b.Planes, b.RowStride, b.PlaneStride = counts[0], counts[1], counts[2], strides[1], strides[2]
	return b, ok
}
