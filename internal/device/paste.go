package device

import (
	"fmt"
	"iter"

	"gokernel/internal/dtype"
)

// Paste copies each input, in order, into its box of the output.
type Paste struct {
	Type   dtype.DType
	Length int // of the output
	Boxes  []Box
	// Patch says that there are two boxes, of which the first is the whole output, and may be there already.
	// The second starts where the launch's one parameter says, which is a multiple of its Start.
	Patch bool
}

func (p Paste) prepare(b Preparer) (Step, error) { return b.Paste(p) }

// Result implements Call.
func (p Paste) Result() (dtype.DType, []int) { return p.Type, []int{p.Length} }

// Cost takes a patch to be made in place.
func (p Paste) Cost() Cost {
	if p.Patch {
		return Cost{Bytes: 2 * float64(p.Boxes[1].Bytes())}
	}
	return Cost{Bytes: 2 * float64(p.Length*p.Type.Size())}
}

func (p Paste) String() string {
	if p.Patch {
		return fmt.Sprintf("patch of %d in %d %v", p.Boxes[1].Bytes()/p.Type.Size(), p.Length, p.Type)
	}
	return fmt.Sprintf("join of %d parts, %d %v", len(p.Boxes), p.Length, p.Type)
}

// Copies yields the number and the box of each input that a launch has to copy.
func (p Paste) Copies(l *Launch) iter.Seq2[int, Box] {
	return func(yield func(int, Box) bool) {
		for i, box := range p.Boxes {
			if p.Patch && i == 1 {
				box.Start = int(l.Params[0].Int())
			}
			if l.Buffers[i] != l.Buffers[len(p.Boxes)] && !yield(i, box) {
				return
			}
		}
	}
}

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
