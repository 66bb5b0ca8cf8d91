package arrayfile

import (
	"fmt"
	"io"
	"slices"
	"unsafe"

	"gokernel/internal/dtype"
)

// Stored is an array in an open file, of which only the header has been read.
type Stored struct {
	DType dtype.DType
	Shape []int
	// Decode overwrites all of dst, which has the array's size and is aligned for its type.
	Decode func(dst []byte) error
}

// Array is an array to be written.
type Array struct {
	DType dtype.DType
	Shape []int
	Data  io.Reader
}

const (
	// maxAxes is NumPy's limit.
	maxAxes = 64
	// maxBytes is beyond any memory, and far enough from overflow to leave room for sums.
	maxBytes = 1 << 47
)

// byteSize is the size of an array, or an error if no array can have that shape.
func byteSize(elementSize int, shape []int) (int, error) {
	if len(shape) > maxAxes {
		return 0, fmt.Errorf("the shape has %d axes, and the limit is %d", len(shape), maxAxes)
	}
	size := elementSize
	for _, n := range shape {
		if n < 0 || n > maxBytes/size {
			return 0, fmt.Errorf("the shape %v is impossible", shape)
		}
		size *= max(n, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	return size, nil
}

// size is the number of bytes in a's data.
func (a Array) size() int64 {
	size := int64(a.DType.Size())
	for _, n := range a.Shape {
		size *= int64(n)
	}
	return size
}

// copyData writes the next n bytes of a's data.
func (a Array) copyData(w io.Writer, n int64) error {
	if n == 0 {
		return nil
	}
	// Hiding w's ReadFrom makes it use the buffer: each read may be a transfer from a GPU.
	copied, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(a.Data, n), make([]byte, min(n, 1<<20)))
	if err == nil && copied < n {
		return fmt.Errorf("the data is too short for a %v array of shape %v", a.DType, a.Shape)
	}
	return err
}

// view gives b as elements of type T, for which it must be aligned.
func view[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

// aligned returns n bytes that can be viewed as any type.
func aligned(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, n/8+1)[0])), n)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
