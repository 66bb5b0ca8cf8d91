package tensor

import (
	"math"

	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Equal returns a Bool tensor of t == other, where other is a tensor or a Go number.
func (t *Tensor) Equal(other any) *Tensor { return elementwise(op.Equal, t, other) }

// NotEqual returns a Bool tensor of t != other, where other is a tensor or a Go number.
func (t *Tensor) NotEqual(other any) *Tensor { return elementwise(op.NotEqual, t, other) }

// Less returns a Bool tensor of t < other, where other is a tensor or a Go number.
func (t *Tensor) Less(other any) *Tensor { return elementwise(op.Less, t, other) }

// LessEqual returns a Bool tensor of t <= other, where other is a tensor or a Go number.
func (t *Tensor) LessEqual(other any) *Tensor { return elementwise(op.LessEqual, t, other) }

// Greater returns a Bool tensor of t > other, where other is a tensor or a Go number.
func (t *Tensor) Greater(other any) *Tensor { return elementwise(op.Greater, t, other) }

// GreaterEqual returns a Bool tensor of t >= other, where other is a tensor or a Go number.
func (t *Tensor) GreaterEqual(other any) *Tensor { return elementwise(op.GreaterEqual, t, other) }

// And is true where neither t nor other is zero.
func (t *Tensor) And(other *Tensor) *Tensor {
	return elementwise(op.And, t.truth("And"), other.truth("And"))
}

// Or is true where t or other is not zero.
func (t *Tensor) Or(other *Tensor) *Tensor {
	return elementwise(op.Or, t.truth("Or"), other.truth("Or"))
}

// Xor is true where just one of t and other is zero.
func (t *Tensor) Xor(other *Tensor) *Tensor { return t.truth("Xor").NotEqual(other.truth("Xor")) }

// Not is true where t is zero.
func (t *Tensor) Not() *Tensor { return t.truth("Not").Equal(false) }

func (t *Tensor) truth(name string) *Tensor { return wrap(converted(t.value(name), dtype.Bool)) }

// IsNaN is true where an element, or either part of a complex one, is NaN.
func (t *Tensor) IsNaN() *Tensor { return wrap(t.value("IsNaN")).NotEqual(t) }

// IsInf is true where an element, or either part of a complex one, is infinite.
func (t *Tensor) IsInf() *Tensor {
	if t.is("IsInf", dtype.Complex) {
		return t.Real().IsInf().Or(t.Imag().IsInf())
	}
	return t.Abs().Equal(math.Inf(1))
}

// IsFinite is true where an element is neither infinite nor NaN.
func (t *Tensor) IsFinite() *Tensor { return wrap(t.value("IsFinite")).Mul(0).Equal(0) }

// Where takes ifTrue where the condition is not zero, and ifFalse elsewhere. Each is a tensor or a Go number.
func Where(condition *Tensor, ifTrue, ifFalse any) *Tensor {
	return elementwise(op.Where, condition.truth("Where"), ifTrue, ifFalse)
}
