package engine

import (
	"slices"

	backend "gokernel/internal/device"
	"gokernel/internal/device/op"
)

// paste copies its inputs into boxes of the result. Unlike a kernel, it does no work for the elements outside a box.
type paste struct {
	boxes backend.Paste
	// patches says that the first input is the whole result, which may be written over it.
	patches bool
}

func (p paste) prepare(b backend.Backend) (backend.Step, error) { return b.Paste(p.boxes) }

func (p paste) describe(g *graph) {
	g.put('j')
	for _, box := range p.boxes {
		g.put(box.Planes, box.Rows, box.Run, box.Start, box.PlaneStride, box.RowStride)
	}
}

// Join puts values of one type, none of them empty, end to end along an axis.
func Join(parts []*Value, axis int, shape []int) *Value {
	boxes, corner := make(backend.Paste, len(parts)), make([]int, len(shape))
	for i, part := range parts {
		boxes[i], _ = backend.BoxIn(shape, corner, part.shape, part.dtype.Size()) // it has one stride
		corner[axis] += part.shape[axis]
	}
	return derive(parts[0].dtype, shape, paste{boxes: boxes}, parts...)
}

// IsPatch reports whether an array is so large, and a part so small a share of it, that pasting the part pays for a step of its own.
func IsPatch(part, whole int) bool { return whole >= 1<<14 && part <= whole/8 }

// pastePatches turns a small overlay on an array that is in memory into a paste, so that a loop which
// updates a window at a time does not pass over the whole array each time.
func (p *planner) pastePatches() {
	for i, n := range p.nodes {
		if n.recipe != (apply{op.Overlay}) {
			continue
		}
		base, placed := n.operands[2], n.operands[1]
		isSmall := func(part *node) bool { return IsPatch(part.Len(), base.Len()) }
		placing, isView := placed.recipe.(view)
		if _, pasted := base.recipe.(paste); !isView || !isSmall(placed.operands[0]) || base.recipe != nil && !pasted || base.outlives && !n.stored {
			continue
		}
		patch, corner := placed.operands[0], make([]int, len(n.shape))
		for axis, along := range placing.axes {
			corner[axis] = -along.Start
		}
		box, ok := backend.BoxIn(n.shape, corner, patch.shape, n.dtype.Size())
		if !ok {
			continue
		}
		n.recipe, n.operands = paste{backend.Paste{{Planes: 1, Rows: 1, Run: int(n.bytes())}, box}, true}, []*node{base, patch}
		// A window that was fused into a later step would keep the array from being written over.
		for _, earlier := range p.nodes[:i] {
			earlier.stored = earlier.stored || isSmall(earlier) && slices.Contains(earlier.operands, base)
		}
	}
}
