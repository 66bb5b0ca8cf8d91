package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Cat joins tensors end to end along an axis. Their other axes must match, and their types are promoted.
func Cat(axis int, tensors ...*Tensor) *Tensor {
	return join("Cat", axis, tensors, func(v *engine.Value) *engine.Value { return v })
}

// Stack joins tensors of one shape along a new axis, which is that axis of the result. Their types are promoted.
func Stack(axis int, tensors ...*Tensor) *Tensor {
	return join("Stack", axis, tensors, func(v *engine.Value) *engine.Value {
		if first := &tensors[0].v; !slices.Equal(v.Shape(), first.Shape()) {
			panic(misuse("Stack", "%s and %s have different shapes", describe(first), describe(v)))
		}
		return unsqueezed("Stack", v, axis)
	})
}

func join(name string, axis int, tensors []*Tensor, prepare func(*engine.Value) *engine.Value) *Tensor {
	if len(tensors) == 0 {
		panic(misuse(name, "it needs at least one tensor"))
	}
	return Scope(func() *Tensor {
		parts, common := make([]*engine.Value, len(tensors)), dtype.Bool
		for i, t := range tensors {
			parts[i] = prepare(t.value(name))
			first, part := parts[0], parts[i]
			along := checkedAxis(name, first, axis)
			checkSameDevice(name, first, part)
			if len(part.Shape()) != len(first.Shape()) || !slices.Equal(withLengths(part.Shape(), along), withLengths(first.Shape(), along)) {
				panic(misuse(name, "%s and %s differ in more than axis %d", describe(first), describe(part), along))
			}
			common = dtype.Promote(common, part.Type())
		}
		for i, part := range parts {
			parts[i] = converted(part, common)
		}
		return wrap(joined(parts, checkedAxis(name, parts[0], axis)))
	})
}

// maxFusedParts is the most that are joined inside a kernel, which reads every part for each element. More are copied.
const maxFusedParts = 4

func joined(parts []*engine.Value, axis int) *engine.Value {
	filled := slices.DeleteFunc(slices.Clone(parts), func(part *engine.Value) bool { return part.Len() == 0 })
	switch {
	case len(parts) == 1:
		return parts[0]
	case len(filled) > maxFusedParts:
		j := joining{axis: axis, seams: []int{0}}
		for i, part := range filled {
			j.seams = append(j.seams, j.seams[i]+part.Shape()[axis])
		}
		return j.Redo(filled)
	}
	front, back := joined(parts[:len(parts)/2], axis), joined(parts[len(parts)/2:], axis)
	seam := front.Shape()[axis]
	length := seam + back.Shape()[axis]
	return &elementwise(op.Merge, wrap(placed(front, axis, 0, length)), wrap(placed(back, axis, seam, length))).v
}

// joining copies each part between two seams of an axis.
type joining struct {
	tape.Linear
	axis  int
	seams []int
}

func (j joining) Redo(parts []*engine.Value) *engine.Value {
	shape := withLengths(parts[0].Shape(), j.axis, j.seams[len(parts)])
	spec, corner := device.Paste{Type: parts[0].Type(), Length: engine.Elements(shape)}, make([]int, len(shape))
	for i, part := range parts {
		corner[j.axis] = j.seams[i]
		box, _ := device.BoxIn(shape, corner, part.Shape(), spec.Type.Size()) // it has one stride
		spec.Boxes = append(spec.Boxes, box)
	}
	return tape.Record(j, engine.Call(spec, shape, parts...), parts...)
}

func (j joining) Adjoint(part int, g *engine.Value, _ tape.Kept) *engine.Value {
	return narrowed(g, j.axis, j.seams[part], j.seams[part+1]-j.seams[part])
}
