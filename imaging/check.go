package imaging

import (
	"fmt"
	"slices"

	"gokernel/tensor"
)

// Error is the panic value for misuse, such as images of different shapes.
type Error struct {
	Op     string // the function that was called
	Reason string
}

func (e *Error) Error() string { return "imaging." + e.Op + ": " + e.Reason }

func misuse(op, format string, args ...any) *Error {
	return &Error{Op: op, Reason: fmt.Sprintf(format, args...)}
}

func describe(x *tensor.Tensor) string { return fmt.Sprintf("%v%v", x.DType(), x.Shape()) }

func checkGiven(op string, tensors ...*tensor.Tensor) {
	if slices.Contains(tensors, nil) {
		panic(misuse(op, "a tensor is nil; assign it first, or check the error of the Load that gave it"))
	}
}

func checkReal(op string, x *tensor.Tensor) {
	if x.DType().IsComplex() {
		panic(misuse(op, "%s is not real; take Real() or Abs() first", describe(x)))
	}
}

// checkedAxes resolves axes that may count from the end. None stands for all.
func checkedAxes(op string, x *tensor.Tensor, given []int) (axes []int) {
	rank := x.NDim()
	for _, axis := range given {
		if axis < -rank || axis >= rank || slices.Contains(axes, (axis+rank)%rank) {
			panic(misuse(op, "%v are not different axes of %s", given, describe(x)))
		}
		axes = append(axes, (axis+rank)%rank)
	}
	for axis := 0; len(given) == 0 && axis < rank; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// forEachAxis takes one setting for all axes of x, or one for each.
func forEachAxis[T any](op, what string, x *tensor.Tensor, given []T) []T {
	if len(given) == 1 {
		return slices.Repeat(given, x.NDim())
	}
	if len(given) != x.NDim() {
		panic(misuse(op, "%s needs one %s for all its axes or one for each, and got %v", describe(x), what, given))
	}
	return given
}
