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
