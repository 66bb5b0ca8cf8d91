package tensor

import (
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/engine"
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
		return wrap(joined(parts, checkedAxis(name, parts[0], axis), common))
	})
}

// joined adds two padded halves. Halving keeps the work for each element near the logarithm of the number of parts.
func joined(parts []*engine.Value, axis int, d dtype.DType) *engine.Value {
	if len(parts) == 1 {
		return converted(parts[0], d)
	}
	return &Scope(func() *Tensor {
		front, back := joined(parts[:len(parts)/2], axis, d), joined(parts[len(parts)/2:], axis, d)
		seam := front.Shape()[axis]
		length := seam + back.Shape()[axis]
		return wrap(placed(front, axis, 0, length)).Add(wrap(placed(back, axis, seam, length)))
	}).v
}
