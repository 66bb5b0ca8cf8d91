package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
)

// Permute reorders the axes: axis i of the result is axis axes[i] of t. Permute(1, 0) transposes a matrix.
func (t *Tensor) Permute(axes ...int) *Tensor {
	v := t.value("Permute")
	if len(axes) != len(v.Shape()) {
		panic(misuse("Permute", "%s needs %d axes, not %v", describe(v), len(v.Shape()), axes))
	}
	chosenAxes("Permute", v, axes)
	order := make([]int, len(axes))
	for i, axis := range axes {
		order[i] = checkedAxis("Permute", v, axis)
	}
	return wrap(permuted(v, order))
}

// Transpose swaps two axes.
func (t *Tensor) Transpose(a, b int) *Tensor {
	v := t.value("Transpose")
	a, b = checkedAxis("Transpose", v, a), checkedAxis("Transpose", v, b)
	order := make([]int, len(v.Shape()))
	for i := range order {
		order[i] = i
	}
	order[a], order[b] = b, a
	return wrap(permuted(v, order))
}

func permuted(v *engine.Value, order []int) *engine.Value {
	if slices.IsSorted(order) {
		return v
	}
	shape, axes := make([]int, len(order)), make([]planner.Axis, len(order))
	for i, from := range order {
		shape[i], axes[from] = v.Shape()[from], planner.Axis{From: i, Step: 1}
	}
	return viewed(v, shape, axes)
}

// Roll moves the elements shift places along an axis. Those that leave one end come back at the other.
func (t *Tensor) Roll(shift, axis int) *Tensor {
	v := t.value("Roll")
	axes := unchangedAxes(v)
	axis = checkedAxis("Roll", v, axis)
	axes[axis] = rolled(axis, shift, v.Shape()[axis])
	return wrap(viewed(v, v.Shape(), axes))
}

func rolled(axis, shift, length int) planner.Axis {
	return planner.Axis{From: axis, Start: -(shift % max(length, 1)), Step: 1, Edge: planner.Wrap}
}

// Flip reverses the given axes, or all of them.
func (t *Tensor) Flip(axes ...int) *Tensor {
	v := t.value("Flip")
	view := unchangedAxes(v)
	for axis, chosen := range chosenAxes("Flip", v, axes) {
		if chosen {
			view[axis].Start, view[axis].Step = v.Shape()[axis]-1, -1
		}
	}
	return wrap(viewed(v, v.Shape(), view))
}

// Diff returns each element's difference from the one before it along an axis, which gets shorter by one.
func (t *Tensor) Diff(axis int) *Tensor {
	v := t.value("Diff")
	axis = checkedAxis("Diff", v, axis)
	length := max(v.Shape()[axis]-1, 0)
	later, earlier := wrap(narrowed(v, axis, 1, length)), wrap(narrowed(v, axis, 0, length))
	if t.DType() == Bool {
		return later.Xor(earlier)
	}
	return later.Sub(earlier)
}

// Broadcast repeats t to a shape, along new leading axes and its axes of length 1.
func (t *Tensor) Broadcast(shape ...int) *Tensor {
	v := t.value("Broadcast")
	return wrap(checkedBroadcast("Broadcast", v, checkedShape("Broadcast", shape)))
}

func checkedBroadcast(op string, v *engine.Value, shape []int) *engine.Value {
	if joint, ok := broadcastShape(v.Shape(), shape); !ok || !slices.Equal(joint, shape) {
		panic(misuse(op, "%s does not broadcast to shape %v", describe(v), shape))
	}
	return broadcast(v, shape)
}

// broadcastShape aligns two shapes at their ends, and stretches lengths of 1. The result may be one of them.
func broadcastShape(a, b []int) (shape []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 {
		return slices.Clip(a), true
	}
	shape = slices.Clone(a)
	for i, length := range b {
		switch joint := &shape[len(a)-len(b)+i]; {
		case *joint == 1:
			*joint = length
		case length != 1 && length != *joint:
			return nil, false
		}
	}
	return shape, true
}

func broadcast(v *engine.Value, shape []int) *engine.Value {
	if slices.Equal(v.Shape(), shape) {
		return reshaped(v, shape)
	}
	checkShape("Broadcast", shape)
	if engine.Elements(shape) == v.Len() {
		return reshaped(v, shape)
	}
	axes := unchangedAxes(v)
	for i, length := range v.Shape() {
		axes[i].From += len(shape) - len(axes)
		if length == 1 {
			axes[i].From = planner.Fixed
		}
	}
	return viewed(v, shape, axes)
}
