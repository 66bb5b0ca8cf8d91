package arrayfile

import (
	"io"
	"slices"
)

// dense describes an array that is stored as its bare elements, one after another.
type dense struct {
	element     element
	convert     conversion
	shape       []int
	bigEndian   bool
	columnMajor bool
}

// chunkElements are converted at a time, so that reading needs little memory beyond the result.
const chunkElements = 1 << 15

// storedSize is the number of bytes in the file. The shape must have passed byteSize.
func (d dense) storedSize() int64 {
	size := int64(d.element.size)
	for _, n := range d.shape {
		size *= int64(n)
	}
	return size
}

// decode fills dst from r.
func (d dense) decode(dst []byte, r io.Reader) error {
	if d.columnMajor {
		return d.decodePart(dst, r, 0, 1)
	}
	return d.reader(r)(dst)
}

// reader returns a function that fills its argument with the next elements of r, converted.
func (d dense) reader(r io.Reader) func(dst []byte) error {
	size := d.convert.to.Size()
	stored := aligned(int(min(d.storedSize(), int64(chunkElements*d.element.size))))
	return func(dst []byte) error {
		for chunk := range slices.Chunk(dst, chunkElements*size) {
			src := chunk
			if size != d.element.size {
				src = stored[:len(chunk)/size*d.element.size]
			}
			if err := readFull(r, "the array's data", src); err != nil {
				return err
			}
			if d.bigEndian {
				d.element.swapBytes(src)
			}
			if err := d.convert.apply(chunk, src); err != nil {
				return err
			}
		}
		return nil
	}
}

// decodePart reads a column-major array into one part of each element of dst: the whole of it,
// or the real or imaginary half.
func (d dense) decodePart(dst []byte, r io.Reader, part, parts int) error {
	if len(dst) == 0 {
		return nil
	}
	size := d.convert.to.Size()
	return transposers[size](dst[part*size:], parts, d.shape, d.reader(r))
}

var transposers = map[int]func(dst []byte, step int, shape []int, read func([]byte) error) error{
	1: transpose[uint8], 2: transpose[uint16], 4: transpose[uint32], 8: transpose[uint64], 16: transpose[[2]uint64],
}

// transpose fills every step-th element of a row-major array from elements that arrive in column-major order.
//
// They arrive in slabs, one for each index of the last axis. Neighbours in a slab land far apart, but
// those of successive slabs side by side, so it takes several slabs at a time, as far as a buffer
// of a small share of the array allows.
func transpose[T any](dst []byte, step int, shape []int, read func([]byte) error) error {
	const bufferShare, enoughSlabs = 32, 32
	shape = slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
	shape = append([]int{1, 1}[min(len(shape), 2):], shape...)
	out, slabs, inner := view[T](dst), shape[len(shape)-1], shape[:len(shape)-1]
	slab := (len(out) + step - 1) / step / slabs
	room := max(chunkElements, slab*min(slabs, enoughSlabs*bufferShare)/bufferShare)
	together, length := min(max(room/slab, 1), slabs), min(room, slab)
	size := len(dst) / len(out)
	buffer := aligned(together * length * size)
	in := view[T](buffer)

	for first := 0; first < slabs; first += together {
		n := min(together, slabs-first)
		at := newCursor(inner, slabs*step)
		for done := 0; done < slab; done += length { // more than once only if n is 1
			count := min(length, slab-done)
			if err := read(buffer[:n*count*size]); err != nil {
				return err
			}
			for i := range count {
				run := out[at.offset+first*step:]
				for k := range n {
					run[k*step] = in[k*count+i]
				}
				at.advance()
			}
		}
	}
	return nil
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
