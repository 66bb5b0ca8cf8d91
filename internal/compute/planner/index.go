package planner

import (
	"slices"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// An index locates an element inside a kernel: by its offset in row-major order, by its coordinates
// in some shape, or by both. Either form is derived from the other only if it is needed.
type index struct {
	offset      fused.Register // None until it is needed
	shape       []int
	coordinates []fused.Register // None on an axis of length 1
}

var edgeOps = map[Edge]*op.Op{Zero: op.Nearest, Clamp: op.Nearest, Wrap: op.Wrap, Reflect: op.Reflect}

// readThrough gives an element of the view n. Every read is within the input, so no kernel can fault.
func (k *kernelBuilder) readThrough(v View, n *node, at *index) fused.Register {
	input := n.operands[0]
	source := &index{offset: fused.None, shape: input.Shape, coordinates: make([]fused.Register, len(v.Axes))}
	var masks [][2]fused.Register
	for i, axis := range v.Axes {
		if input.Shape[i] == 1 && axis.Edge != Zero {
			source.coordinates[i] = fused.None
			continue
		}
		edge := edgeOps[axis.Edge]
		if axis.laps(input.Shape[i], n.Shape) {
			edge = op.Remainder
		}
		wanted := k.along(axis, i, n, at)
		source.coordinates[i] = wanted
		if axis.Edge != Inside {
			source.coordinates[i] = k.applyToIndex(edge, wanted, k.size(input.Shape[i]))
		}
		if axis.Edge == Zero {
			masks = append(masks, [2]fused.Register{wanted, source.coordinates[i]})
		}
	}
	r := k.read(input, source)
	for _, mask := range masks {
		r = k.apply(op.Masked, k.TypeOf(r), r, mask[0], mask[1])
	}
	return r
}

// along gives the position that the view n asks for on axis i of its input.
func (k *kernelBuilder) along(axis Axis, i int, n *node, at *index) fused.Register {
	start := func() fused.Register {
		return k.parameter(dtype.Int64, true, parameter{kind: offsetParameter, of: n.index, axis: i})
	}
	if axis.From == Fixed || n.Shape[axis.From] == 1 {
		return start()
	}
	position := k.coordinate(at, n.Shape, axis.From)
	if axis.Step == 1 && axis.Edge == Inside && n.Shape[axis.From] == n.operands[0].Shape[i] { // the whole axis
		return position
	}
	return k.applyToIndex(op.MulAdd, position, k.size(axis.Step), start())
}

func (k *kernelBuilder) coordinate(at *index, shape []int, axis int) fused.Register {
	if slices.Equal(at.shape, shape) {
		return at.coordinates[axis]
	}
	position := k.offset(at)
	if stride := Elements(shape[axis+1:]); stride > 1 {
		position = k.applyToIndex(op.Quotient, position, k.size(stride))
	}
	if Elements(shape[:axis]) > 1 {
		position = k.applyToIndex(op.Remainder, position, k.size(shape[axis]))
	}
	return position
}

func (k *kernelBuilder) offset(at *index) fused.Register {
	if at.offset != fused.None {
		return at.offset
	}
	for i, position := range at.coordinates {
		switch {
		case position == fused.None:
		case at.offset == fused.None:
			at.offset = position
		default:
			at.offset = k.applyToIndex(op.MulAdd, at.offset, k.size(at.shape[i]), position)
		}
	}
	if at.offset == fused.None {
		at.offset = k.size(0)
	}
	return at.offset
}

// size is a parameter that equal lengths share, so that views of one shape share their index arithmetic.
func (k *kernelBuilder) size(n int) fused.Register {
	r, known := k.sizes[n]
	if !known {
		r = k.parameter(dtype.Int64, true, k.sizeOf(n))
		k.sizes[n] = r
	}
	return r
}

func (k *kernelBuilder) applyToIndex(o *op.Op, operands ...fused.Register) fused.Register {
	return k.emit(fused.Instruction{Kind: fused.Apply, Type: dtype.Int64, Index: true, Op: o}, operands...)
}
