package engine

import (
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/fused"
	"gokernel/internal/op"
)

// An index locates an element inside a kernel: by its offset in row-major order, by its coordinates
// in some shape, or by both. Either form is derived from the other only if it is needed.
type index struct {
	offset      fused.Register // None until it is needed
	shape       []int
	coordinates []fused.Register // None on an axis of length 1
}

var edgeOps = map[Edge]*op.Op{Zero: op.Clamp, Clamp: op.Clamp, Wrap: op.Wrap, Reflect: op.Reflect}

// readThrough gives an element of the view n. Every read is within the input, so no kernel can fault.
func (k *kernelBuilder) readThrough(v view, n *node, at *index) fused.Register {
	input := n.operands[0]
	source := &index{offset: fused.None, shape: input.shape, coordinates: make([]fused.Register, len(v.axes))}
	var masks [][2]fused.Register
	for i, axis := range v.axes {
		if input.shape[i] == 1 && axis.Edge != Zero {
			source.coordinates[i] = fused.None
			continue
		}
		wanted := k.along(axis, n.shape, at)
		source.coordinates[i] = wanted
		if axis.Edge != Inside {
			source.coordinates[i] = k.apply(edgeOps[axis.Edge], dtype.Int64, wanted, k.size(input.shape[i]))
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

// along gives the position that a view of the given shape asks for on one axis of its input.
func (k *kernelBuilder) along(axis Axis, shape []int, at *index) fused.Register {
	start := func() fused.Register { return k.param(dtype.Int64, fused.Int(int64(axis.Start))) }
	if axis.From == Fixed || shape[axis.From] == 1 {
		return start()
	}
	position := k.coordinate(at, shape, axis.From)
	if axis.Start == 0 && axis.Step == 1 && axis.Edge == Inside {
		return position
	}
	return k.apply(op.MulAdd, dtype.Int64, position, k.size(axis.Step), start())
}

func (k *kernelBuilder) coordinate(at *index, shape []int, axis int) fused.Register {
	if slices.Equal(at.shape, shape) {
		return at.coordinates[axis]
	}
	return k.apply(op.Coordinate, dtype.Int64, k.offset(at), k.size(Elements(shape[axis+1:])), k.size(shape[axis]))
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
			at.offset = k.apply(op.MulAdd, dtype.Int64, at.offset, k.size(at.shape[i]), position)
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
		r = k.param(dtype.Int64, fused.Int(int64(n)))
		k.sizes[n] = r
	}
	return r
}
