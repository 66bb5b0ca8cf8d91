package tensor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
)

// Tensor is an immutable array. It is always handled by pointer.
type Tensor struct {
	castable              //nolint:unused // it gives the type a method, by which package cast knows it
	v        engine.Value // the only field with a size; see package cast
}

// castable is an alias so that the embedded field is not exported.
type castable = cast.Marker //nolint:unused // see the field

func wrap(v *engine.Value) *Tensor { return cast.Tensor[Tensor](v) }

// Shape returns the length of each axis.
func (t *Tensor) Shape() []int { return append([]int{}, t.value("Shape").Shape()...) }

// NDim returns the number of axes.
func (t *Tensor) NDim() int { return len(t.value("NDim").Shape()) }

// Size returns the number of elements.
func (t *Tensor) Size() int { return t.value("Size").Len() }

// DType returns the element type.
func (t *Tensor) DType() DType { return DType(t.value("DType").Type()) }

// Error is the panic value for misuse, such as shapes that do not fit together.
type Error struct {
	Op     string // the function or method that was called
	Reason string
}

func (e *Error) Error() string { return "tensor." + e.Op + ": " + e.Reason }

func misuse(op, format string, args ...any) *Error {
	return &Error{Op: op, Reason: fmt.Sprintf(format, args...)}
}

// value returns the engine's side of t for the operation op.
func (t *Tensor) value(op string) *engine.Value {
	if t == nil || !t.v.Valid() {
		panic(misuse(op, "the tensor is nil; assign it first, or check the error of the Load that gave it"))
	}
	return &t.v
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// describe writes a value's type and shape, as in Float32[3 4].
func describe(v *engine.Value) string { return v.Type().String() + formatShape(v.Shape()) }

func formatShape(shape []int) string {
	lengths := make([]string, len(shape))
	for i, length := range shape {
		lengths[i] = strconv.Itoa(length)
	}
	return "[" + strings.Join(lengths, " ") + "]"
}

const maxElements = engine.MaxElements

// checkedShape returns a private copy of a shape that a user gave.
func checkedShape(op string, shape []int) []int {
	checkShape(op, shape)
	return slices.Clone(shape)
}

func checkShape(op string, shape []int) {
	for _, length := range shape {
		if length < 0 {
			panic(misuse(op, "shape %v has a negative length", shape))
		}
	}
	if engine.TooLarge(shape) {
		panic(misuse(op, "shape %v is too large for any memory", shape))
	}
}

// checkedAxis resolves an axis of v that may count from the end.
func checkedAxis(op string, v *engine.Value, axis int) int {
	rank := len(v.Shape())
	if axis < -rank || axis >= rank {
		panic(misuse(op, "%s has no axis %d", describe(v), axis))
	}
	return (axis + rank) % rank
}

// chosenAxes marks the given axes of v, or all of them if none is given.
func chosenAxes(op string, v *engine.Value, axes []int) []bool {
	chosen := slices.Repeat([]bool{len(axes) == 0}, len(v.Shape()))
	for _, axis := range axes {
		i := checkedAxis(op, v, axis)
		if chosen[i] {
			panic(misuse(op, "axis %d of %s is given twice", i, describe(v)))
		}
		chosen[i] = true
	}
	return chosen
}

// optional gives the one argument that a caller may leave out.
func optional[T any](op, what string, given []T, otherwise T) T {
	switch len(given) {
	case 0:
		return otherwise
	case 1:
		return given[0]
	}
	panic(misuse(op, "it takes at most one %s, and got %v", what, given))
}

func checkSameDevice(op string, a, b *engine.Value) {
	if a.OnHost() != b.OnHost() {
		panic(misuse(op, "of %s and %s, one is a host copy and one is on the device; bring the copy back with GPU()",
			describe(a), describe(b)))
	}
}
