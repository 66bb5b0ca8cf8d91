package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
)

// Reshape returns the same elements, in row-major order, in another shape. One length may be −1, for whatever fits.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	v := t.value("Reshape")
	return wrap(reshaped(v, fittedShape("Reshape", shape, v.Len(), describe(v))))
}

// Flatten merges axes into one: all of them, those from a first axis on, or those from a first to a last.
func (t *Tensor) Flatten(firstAndLast ...int) *Tensor {
	v := t.value("Flatten")
	if len(firstAndLast) == 0 {
		return wrap(reshaped(v, []int{v.Len()}))
	}
	shape := v.Shape()
	first, last := checkedAxis("Flatten", v, firstAndLast[0]), checkedAxis("Flatten", v, optional("Flatten", "last axis", firstAndLast[1:], -1))
	if first > last {
		panic(misuse("Flatten", "axis %d of %s comes after axis %d", first, describe(v), last))
	}
	return wrap(reshaped(v, slices.Concat(shape[:first], []int{engine.Elements(shape[first : last+1])}, shape[last+1:])))
}

// Squeeze drops the given axes, which must have length 1, or all that have.
func (t *Tensor) Squeeze(axes ...int) *Tensor {
	v := t.value("Squeeze")
	var shape []int
	for axis, chosen := range chosenAxes("Squeeze", v, axes) {
		switch length := v.Shape()[axis]; {
		case chosen && length == 1:
		case chosen && len(axes) > 0:
			panic(misuse("Squeeze", "axis %d of %s does not have length 1", axis, describe(v)))
		default:
			shape = append(shape, length)
		}
	}
	return wrap(reshaped(v, shape))
}

// Unsqueeze inserts an axis of length 1, which is that axis of the result.
func (t *Tensor) Unsqueeze(axis int) *Tensor {
	return wrap(unsqueezed("Unsqueeze", t.value("Unsqueeze"), axis))
}

func unsqueezed(op string, v *engine.Value, axis int) *engine.Value {
	rank := len(v.Shape()) + 1
	if axis < -rank || axis >= rank {
		panic(misuse(op, "a new axis of %s cannot be number %d", describe(v), axis))
	}
	return reshaped(v, slices.Insert(slices.Clone(v.Shape()), (axis+rank)%rank, 1))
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
