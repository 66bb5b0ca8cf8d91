package format

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/memory/hostmem"
	"gokernel/internal/units"
)

// Stored is an array in an open file, of which only the header has been read.
type Stored struct {
	DType dtype.DType
	Shape []int
	// Axes has a letter for each axis, as in "TZCYX". It is empty if the file does not say what they are.
	Axes string
	// Matrix says that the format gives a vector or a scalar two axes, as MAT does.
	Matrix bool
	// Doubt is a warning for whoever loads the array, worded to follow the file's path. It is usually empty.
	Doubt string
	// Decode overwrites all of dst, which has the array's size and is aligned for its type.
	// It or DecodePart can be called once.
	Decode func(dst []byte) error
	// DecodePart is Decode for one span of each axis, at a cost that follows the part's size.
	// It is nil if the format can only be read whole.
	DecodePart func(part []Span, dst []byte) error
}

// WithErrors returns s with what its decoders return, nil included, passed through wrap.
func (s Stored) WithErrors(wrap func(error) error) Stored {
	wrapped := s
	wrapped.Decode = func(dst []byte) error { return wrap(s.Decode(dst)) }
	if s.DecodePart != nil {
		wrapped.DecodePart = func(part []Span, dst []byte) error { return wrap(s.DecodePart(part, dst)) }
	}
	return wrapped
}

// A Span is Count indices of one axis, from Start, that are Step apart. Step is positive.
type Span struct{ Start, Count, Step int }

// Array is an array to be written.
type Array struct {
	DType dtype.DType
	Shape []int
	Data  io.Reader
}

const (
	// maxAxes is NumPy's limit.
	maxAxes = 64
	// MaxBytes is more than any machine has, and small enough that sums of sizes cannot overflow.
	MaxBytes = 1 << 47
	// transferSize is how much of an Array is read at a time, since each read may be a copy from a GPU.
	transferSize = 1 << 20
)

// ByteSize is the size of an array, or an error if no array can have that shape.
func ByteSize(elementSize int, shape []int) (int, error) {
	if len(shape) > maxAxes {
		return 0, fmt.Errorf("the shape has %d axes, and the limit is %d", len(shape), maxAxes)
	}
	size := elementSize
	for _, n := range shape {
		if n < 0 || n > MaxBytes/size {
			return 0, fmt.Errorf("the shape %v is impossible", shape)
		}
		size *= max(n, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	return size, nil
}

// Size is the number of bytes in a's data.
func (a Array) Size() int64 {
	size := int64(a.DType.Size())
	for _, n := range a.Shape {
		size *= int64(n)
	}
	return size
}

// EachRow passes a's data to use in pieces of size bytes. The last may be shorter, and use may modify them.
func (a Array) EachRow(size int, use func(row []byte) error) error {
	r := bufio.NewReaderSize(a.Data, int(min(a.Size(), transferSize)))
	row := make([]byte, min(int64(size), a.Size()))
	for left := a.Size(); left > 0; left -= int64(len(row)) {
		row = row[:min(int64(len(row)), left)]
		if _, err := io.ReadFull(r, row); err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

// CopyData writes a's data as it is.
func (a Array) CopyData(w io.Writer) error {
	return a.EachRow(transferSize, func(b []byte) error {
		_, err := w.Write(b)
		return err
	})
}

// ImageShape is height×width, with a last axis only if there are several channels.
func ImageShape(height, width, channels int) []int {
	if channels == 1 {
		return []int{height, width}
	}
	return []int{height, width, channels}
}

// ImageAxes goes with ImageShape.
func ImageAxes(channels int) string { return "YXS"[:1+min(channels, 2)] }

// CheckMemory is called before a decoder allocates, because the process dies if Go's heap cannot grow.
func CheckMemory(bytes int64) error {
	if !hostmem.HasRoom(bytes) {
		return fmt.Errorf("decoding it needs up to %s more, which is more host memory than is free", units.Format(bytes))
	}
	return nil
}

// Named is one array of an archive.
type Named struct {
	Name string
	Array
}
