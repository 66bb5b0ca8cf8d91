package tensor

import (
	"math"

	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Add returns t + other, where other is a tensor or a Go number.
func (t *Tensor) Add(other any) *Tensor { return elementwise(op.Add, t, other) }

// Sub returns t − other, where other is a tensor or a Go number.
func (t *Tensor) Sub(other any) *Tensor { return elementwise(op.Sub, t, other) }

// Mul returns t × other element by element, where other is a tensor or a Go number.
func (t *Tensor) Mul(other any) *Tensor { return elementwise(op.Mul, t, other) }

// Div returns t / other, where other is a tensor or a Go number. Integers are divided as Float32.
func (t *Tensor) Div(other any) *Tensor { return elementwise(op.Div, t, other) }

// FloorDiv returns t / other rounded down, where other is a tensor or a Go number. An integer divided by zero gives zero.
func (t *Tensor) FloorDiv(other any) *Tensor { return elementwise(op.FloorDiv, t, other) }

// Mod returns what FloorDiv leaves over. It has the sign of other, as in Python and unlike Go's %.
func (t *Tensor) Mod(other any) *Tensor { return elementwise(op.Mod, t, other) }

// Sub returns a − t, where a is a Go number or a tensor. It is for a number on the left, which has no methods.
func Sub(a any, t *Tensor) *Tensor { return elementwise(op.Sub, a, t) }

// Div returns a / t, where a is a Go number or a tensor. Integers are divided as Float32.
func Div(a any, t *Tensor) *Tensor { return elementwise(op.Div, a, t) }

// Mod returns the remainder of a / t, where a is a Go number or a tensor. It has the sign of t.
func Mod(a any, t *Tensor) *Tensor { return elementwise(op.Mod, a, t) }

// Neg returns −t.
func (t *Tensor) Neg() *Tensor { return elementwise(op.Neg, t) }

// Reciprocal returns 1 / t.
func (t *Tensor) Reciprocal() *Tensor { return Div(1, t) }

// Square returns t × t element by element.
func (t *Tensor) Square() *Tensor { return t.Mul(t) }

// Pow raises each element to the power of a tensor or a Go number. An integer to a negative power is cut towards zero.
func (t *Tensor) Pow(exponent any) *Tensor {
	if n, ok := numberOf(exponent); ok && n.inexact == 2 { // much the commonest, and exact this way
		common, _, _ := combine("Pow", []any{t, exponent})
		return t.To(DType(common)).Square()
	}
	return elementwise(op.Pow, t, exponent)
}

// Sqrt returns square roots. That of a negative real number is NaN.
func (t *Tensor) Sqrt() *Tensor { return elementwise(op.Sqrt, t) }

// Hypot returns √(t² + other²) without overflow, where other is a tensor or a Go number. Its gradient at zero is zero.
func (t *Tensor) Hypot(other any) *Tensor { return elementwise(op.Hypot, t, other) }

// Abs returns absolute values. Those of a complex tensor are real.
func (t *Tensor) Abs() *Tensor { return elementwise(op.Abs, t) }

// Sign returns −1, 0 or 1 for each element of a real tensor, and NaN for NaN. That of a complex number z is z/|z|, or 0.
func (t *Tensor) Sign() *Tensor {
	if t.is("Sign", dtype.Complex) {
		return elementwise(op.Direction, t)
	}
	return elementwise(op.Sign, t)
}

// Maximum returns the larger of each element and other, a tensor or a Go number. A NaN on either side gives NaN.
func (t *Tensor) Maximum(other any) *Tensor { return elementwise(op.Maximum, t, other) }

// Minimum returns the smaller of each element and other, a tensor or a Go number. A NaN on either side gives NaN.
func (t *Tensor) Minimum(other any) *Tensor { return elementwise(op.Minimum, t, other) }

// Clamp holds each element between low and high. Each is a tensor, a Go number, or nil for no bound.
func (t *Tensor) Clamp(low, high any) *Tensor {
	if low != nil && high != nil {
		return elementwise(op.Clamp, t, low, high)
	}
	// Maximum and Minimum would halve the gradient at the bound.
	switch inexact := t.is("Clamp", dtype.Float); {
	case t.is("Clamp", dtype.Complex):
		panic(misuse("Clamp", "not defined on %v; take Real() or Abs() first", t.DType()))
	case low != nil && inexact:
		return t.Clamp(low, math.Inf(1))
	case high != nil && inexact:
		return t.Clamp(math.Inf(-1), high)
	case low != nil:
		return t.Maximum(low)
	case high != nil:
		return t.Minimum(high)
	}
	return t
}

// SoftThreshold moves each element towards zero by a threshold, and no further than zero: it is
// sign(t)·max(|t| − threshold, 0). The threshold is a real tensor or Go number that is not negative.
func (t *Tensor) SoftThreshold(threshold any) *Tensor {
	if n, ok := numberOf(threshold); ok && real(n.inexact) < 0 {
		panic(misuse("SoftThreshold", "the threshold %v is negative", threshold))
	}
	if t.is("SoftThreshold", dtype.Complex) {
		return t.Sign().Mul(t.Abs().SoftThreshold(threshold))
	}
	return elementwise(op.SoftThreshold, t, threshold)
}

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return t.rounded(op.Floor) }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return t.rounded(op.Ceil) }

// Trunc rounds towards zero.
func (t *Tensor) Trunc() *Tensor { return t.rounded(op.Trunc) }

// Round rounds to the nearest whole number, and a half to the even one.
func (t *Tensor) Round() *Tensor { return t.rounded(op.Round) }

func (t *Tensor) rounded(o *op.Op) *Tensor {
	if t.value(o.Name).Type().Kind() < dtype.Float {
		return t
	}
	return elementwise(o, t)
}
