package raw

import (
	"io"
	"slices"

	"gokernel/internal/files/format"
)

// Dense describes an array that is stored as its bare elements, one after another.
type Dense struct {
	Element     Element
	Convert     Conversion
	Shape       []int
	BigEndian   bool
	ColumnMajor bool
}

// ChunkElements is how many elements are converted at a time, so that reading needs little extra memory.
const ChunkElements = 1 << 15

// StoredSize is the number of bytes in the file. The shape must have passed format.ByteSize.
func (d Dense) StoredSize() int64 {
	size := int64(d.Element.Size)
	for _, n := range d.Shape {
		size *= int64(n)
	}
	return size
}

// Decode fills dst from r.
func (d Dense) Decode(dst []byte, r io.Reader) error {
	if d.ColumnMajor {
		return d.DecodePart(dst, r, 0, 1)
	}
	return d.reader(r)(dst)
}

// reader returns a function that fills its argument with the next elements of r, converted.
func (d Dense) reader(r io.Reader) func(dst []byte) error {
	size := d.Convert.To.Size()
	stored := Aligned(int(min(d.StoredSize(), int64(ChunkElements*d.Element.Size))))
	return func(dst []byte) error {
		for chunk := range slices.Chunk(dst, ChunkElements*size) {
			src := chunk
			if size != d.Element.Size {
				src = stored[:len(chunk)/size*d.Element.Size]
			}
			if err := format.ReadFull(r, "the array's data", src); err != nil {
				return err
			}
			if d.BigEndian {
				d.Element.SwapBytes(src)
			}
			if err := d.Convert.Apply(chunk, src); err != nil {
				return err
			}
		}
		return nil
	}
}

// DecodePart reads a column-major array into dst. If parts is 2, dst is complex, and part 0 fills its
// real halves and part 1 its imaginary ones.
func (d Dense) DecodePart(dst []byte, r io.Reader, part, parts int) error {
	if len(dst) == 0 {
		return nil
	}
	size := d.Convert.To.Size()
	return transposers[size](dst[part*size:], parts, d.Shape, d.reader(r))
}
