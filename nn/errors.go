package nn

import (
	"fmt"
	"math"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// Error is the panic value for misuse, such as an input with the wrong number of channels.
type Error struct {
	Op     string // the function, method or layer
	Reason string
}

func (e *Error) Error() string { return "nn." + e.Op + ": " + e.Reason }

func misuse(op, format string, args ...any) *Error {
	return &Error{Op: op, Reason: fmt.Sprintf(format, args...)}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// given returns the shape of a tensor that a user passed.
func given(op string, t *tensor.Tensor) []int {
	if !cast.Value(t).Valid() {
		panic(misuse(op, "the tensor is nil"))
	}
	return t.Shape()
}

func checkPositive(op, what string, numbers ...int) {
	for _, n := range numbers {
		if n <= 0 {
			panic(misuse(op, "%s must be positive, not %d", what, n))
		}
	}
}

// checkMade refuses a layer that was written as a literal.
func checkMade(c *call, kind, maker string) {
	if c == nil {
		panic(misuse(kind, "the layer has no settings; make it with a function such as nn.%s, and then set its fields", maker))
	}
}

func checkReal(op string, t *tensor.Tensor) {
	if given(op, t); t.DType().IsComplex() {
		panic(misuse(op, "not defined on %v; take Real(), Imag() or Abs() first", t.DType()))
	}
}

func describe(t *tensor.Tensor) string { return fmt.Sprintf("%v%v", t.DType(), t.Shape()) }

var tensorOf = cast.Tensor[tensor.Tensor]

// isSetting reports whether x is finite and not negative.
func isSetting(x float64) bool { return engine.Assume(x, 0) >= 0 && !math.IsInf(x, 1) }

// misuseIn runs f, and gives the misuse that it panics with, if any.
func misuseIn(f func()) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	f()
	return nil
}
