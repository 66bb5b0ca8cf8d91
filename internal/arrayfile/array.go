package arrayfile

import (
	"fmt"
	"slices"
	"unsafe"

	"gokernel/internal/dtype"
	"gokernel/internal/hostmem"
	"gokernel/internal/units"
)

// Array is the content of a file.
type Array struct {
	DType dtype.DType
	Shape []int
	// Data is row-major and little-endian, and a Bool is one byte, 0 or 1.
	// Read aligns it to 8 bytes.
	Data []byte
}

const (
	// maxAxes is NumPy's limit.
	maxAxes = 64
	// maxBytes is beyond any memory, and far enough from overflow to leave room for sums.
	maxBytes = 1 << 47
)

// newArray returns an array of zeros. The caller has checked that the file can fill it.
func newArray(t dtype.DType, shape []int) (Array, error) {
	size, err := byteSize(t.Size(), shape)
	if err != nil {
		return Array{}, err
	}
	if !hostmem.HasRoom(int64(size)) {
		return Array{}, fmt.Errorf("its array needs %s, which is more host memory than is free", units.Format(int64(size)))
	}
	words := make([]uint64, size/8+1)
	return Array{t, shape, unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)}, nil
}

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

func (a Array) validate() error {
	if !a.DType.Valid() {
		return fmt.Errorf("%v is not an element type", a.DType)
	}
	size, err := byteSize(a.DType.Size(), a.Shape)
	if err == nil && size != len(a.Data) {
		return fmt.Errorf("a %v array of shape %v has %d bytes, not %d", a.DType, a.Shape, size, len(a.Data))
	}
	return err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
