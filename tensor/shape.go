package tensor

import (
	"slices"

	"gokernel/internal/engine"
)

// Reshape returns the same elements, in row-major order, in another shape. One length may be −1, for whatever fits.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	v := t.value("Reshape")
	return wrap(reshaped(v, fittedShape("Reshape", shape, v.Len(), describe(v))))
}

func reshaped(v *engine.Value, shape []int) *engine.Value {
	if slices.Equal(v.Shape(), shape) {
		return v
	}
	return engine.Reshape(v, shape)
}

// fittedShape resolves a −1, and checks that the shape has as many elements as what is described.
func fittedShape(op string, given []int, elements int, described string) []int {
	shape := slices.Clone(given)
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		if rest := engine.Elements(shape); rest > 0 {
			shape[free] = elements / rest
		} else {
			shape[free] = -1 // any length would do
		}
	}
	if slices.ContainsFunc(shape, func(length int) bool { return length < 0 }) || engine.Elements(checkedShape(op, shape)) != elements {
		panic(misuse(op, "%s has %d elements, which do not fit shape %v", described, elements, given))
	}
	return shape
}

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

func permuted(v *engine.Value, order []int) *engine.Value {
	if slices.IsSorted(order) {
		return v
	}
	shape, axes := make([]int, len(order)), make([]engine.Axis, len(order))
	for i, from := range order {
		shape[i], axes[from] = v.Shape()[from], engine.Axis{From: i, Step: 1}
	}
	return engine.View(v, shape, axes)
}

// Roll moves the elements shift places along an axis. Those that leave one end come back at the other.
func (t *Tensor) Roll(shift, axis int) *Tensor {
	v := t.value("Roll")
	axes := unchangedAxes(v)
	axis = checkedAxis("Roll", v, axis)
	axes[axis] = rolled(axis, shift, v.Shape()[axis])
	return wrap(engine.View(v, v.Shape(), axes))
}

func rolled(axis, shift, length int) engine.Axis {
	return engine.Axis{From: axis, Start: -(shift % max(length, 1)), Step: 1, Edge: engine.Wrap}
}

// unchangedAxes is the view that shows v as it is.
func unchangedAxes(v *engine.Value) []engine.Axis {
	axes := make([]engine.Axis, len(v.Shape()))
	for i := range axes {
		axes[i] = engine.Axis{From: i, Step: 1}
	}
	return axes
}

// broadcastShape aligns two shapes at their ends, and stretches lengths of 1.
func broadcastShape(a, b []int) (shape []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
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
	if engine.Elements(checkedShape("Broadcast", shape)) == v.Len() {
		return reshaped(v, shape)
	}
	axes := unchangedAxes(v)
	for i, length := range v.Shape() {
		axes[i].From += len(shape) - len(axes)
		if length == 1 {
			axes[i].From = engine.Fixed
		}
	}
	return engine.View(v, shape, axes)
}
