package raw

import "slices"

var transposers = map[int]func(dst []byte, step int, shape []int, read func([]byte) error) error{
	1: transpose[uint8], 2: transpose[uint16], 4: transpose[uint32], 8: transpose[uint64], 16: transpose[[2]uint64],
}

// transpose fills every step-th element of a row-major array from elements that arrive in column-major order.
//
// The input is a series of slabs, one for each index of the last axis. Neighbours within a slab land far
// apart in dst, but the same element of consecutive slabs lands side by side. So several slabs are buffered
// and written together, which saves cache misses. The buffer is about 1/32 of a large array.
func transpose[T any](dst []byte, step int, shape []int, read func([]byte) error) error {
	const bufferShare, enoughSlabs = 32, 32
	const cacheLine, pageSize = 64, 4096
	shape = slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
	shape = append([]int{1, 1}[min(len(shape), 2):], shape...)
	out, slabs, inner := View[T](dst), shape[len(shape)-1], shape[:len(shape)-1]
	slab := (len(out) + step - 1) / step / slabs
	capacity := max(ChunkElements, slab*min(slabs, enoughSlabs*bufferShare)/bufferShare)
	together, length := min(max(capacity/slab, 1), slabs), min(capacity, slab)
	size := len(dst) / len(out)
	pitch := length
	if length*size >= pageSize { // slabs that lie a power of two apart would evict each other from the cache
		pitch += cacheLine / size
	}
	buffer := Aligned(together * pitch * size)

	for first := 0; first < slabs; first += together {
		n := min(together, slabs-first)
		at := newCursor(inner, slabs*step)
		for done := 0; done < slab; done += length { // more than once only if n is 1
			count := min(length, slab-done)
			if err := readRows(read, buffer, n, count*size, pitch*size); err != nil {
				return err
			}
			for i := range count {
				copyStrided(out[at.offset+first*step:], step, View[T](buffer)[i:], pitch, n)
				at.advance()
			}
		}
	}
	return nil
}

// readRows reads n rows of size bytes into buffer, one every pitch bytes.
func readRows(read func([]byte) error, buffer []byte, n, size, pitch int) error {
	if size == pitch {
		return read(buffer[:n*size])
	}
	for k := range n {
		if err := read(buffer[k*pitch:][:size]); err != nil {
			return err
		}
	}
	return nil
}

// copyStrided is up to twice as fast where it is not inlined into transpose.
//
//go:noinline
func copyStrided[T any](dst []T, dstStep int, src []T, srcStep, n int) {
	for k := range n {
		dst[k*dstStep] = src[k*srcStep]
	}
}

// A cursor visits the offsets of a row-major array in column-major order.
type cursor struct {
	shape, strides, index []int
	offset                int
}

func newCursor(shape []int, stride int) *cursor {
	c := &cursor{shape: shape, strides: make([]int, len(shape)), index: make([]int, len(shape))}
	for axis, n := range slices.Backward(shape) {
		c.strides[axis] = stride
		stride *= n
	}
	return c
}

func (c *cursor) advance() {
	for axis, n := range c.shape {
		c.index[axis]++
		c.offset += c.strides[axis]
		if c.index[axis] < n {
			return
		}
		c.index[axis] = 0
		c.offset -= n * c.strides[axis]
	}
}
