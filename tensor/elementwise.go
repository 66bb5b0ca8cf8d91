package tensor

import (
	"gokernel/internal/dtype"
	"gokernel/internal/engine"
	"gokernel/internal/op"
)

// Add returns t + other, where other is a tensor or a Go number.
func (t *Tensor) Add(other any) *Tensor { return t.binary(op.Add, other) }

// Sub returns t − other, where other is a tensor or a Go number.
func (t *Tensor) Sub(other any) *Tensor { return t.binary(op.Sub, other) }

// Mul returns t × other element by element, where other is a tensor or a Go number.
func (t *Tensor) Mul(other any) *Tensor { return t.binary(op.Mul, other) }

// Div returns t / other, where other is a tensor or a Go number. Integers are divided as Float32.
func (t *Tensor) Div(other any) *Tensor { return t.binary(op.Div, other) }

// Maximum returns the larger of each element and other, a tensor or a Go number. A NaN on either side gives NaN.
func (t *Tensor) Maximum(other any) *Tensor { return t.binary(op.Maximum, other) }

// Minimum returns the smaller of each element and other, a tensor or a Go number. A NaN on either side gives NaN.
func (t *Tensor) Minimum(other any) *Tensor { return t.binary(op.Minimum, other) }

// Neg returns −t.
func (t *Tensor) Neg() *Tensor { return t.unary(op.Neg) }

// Sign returns −1, 0 or 1 for each element of a real tensor, and NaN for NaN.
func (t *Tensor) Sign() *Tensor { return t.unary(op.Sign) }

// Abs returns absolute values. Those of a complex tensor are real.
func (t *Tensor) Abs() *Tensor { return t.unary(op.Abs) }

// Sqrt returns square roots. That of a negative real number is NaN.
func (t *Tensor) Sqrt() *Tensor { return t.unary(op.Sqrt) }

// Exp returns e to the power of each element.
func (t *Tensor) Exp() *Tensor { return t.unary(op.Exp) }

// Log returns natural logarithms.
func (t *Tensor) Log() *Tensor { return t.unary(op.Log) }

// Sin returns the sines of angles in radians.
func (t *Tensor) Sin() *Tensor { return t.unary(op.Sin) }

// Cos returns the cosines of angles in radians.
func (t *Tensor) Cos() *Tensor { return t.unary(op.Cos) }

// Conj returns complex conjugates. A real tensor is its own.
func (t *Tensor) Conj() *Tensor {
	if t.value("Conj").Type().Kind() != dtype.Complex {
		return t
	}
	return t.unary(op.Conj)
}

// Real returns real parts. A real tensor is its own.
func (t *Tensor) Real() *Tensor {
	v := t.value("Real")
	return wrap(converted(v, v.Type().Real()))
}

// Imag returns imaginary parts. Those of a real tensor are zero.
func (t *Tensor) Imag() *Tensor {
	if v := t.value("Imag"); v.Type().Kind() != dtype.Complex {
		return wrap(integer(0).spread(v.OnHost(), v.Type(), v.Shape()))
	}
	return t.unary(op.Imag)
}

func (t *Tensor) unary(o *op.Op) *Tensor {
	v := t.value(o.Name)
	operand, result := operandTypes(o, v.Type())
	return wrap(engine.Apply(o, result, converted(v, operand)))
}

func (t *Tensor) binary(o *op.Op, other any) *Tensor {
	a := t.value(o.Name)
	if u, isTensor := other.(*Tensor); isTensor {
		b := u.value(o.Name)
		checkSameDevice(o.Name, a, b)
		shape, ok := broadcastShape(a.Shape(), b.Shape())
		if !ok {
			panic(misuse(o.Name, "the shapes of %s and %s do not broadcast", describe(a), describe(b)))
		}
		operand, result := operandTypes(o, commonType(a, b))
		return wrap(engine.Apply(o, result, broadcast(converted(a, operand), shape), broadcast(converted(b, operand), shape)))
	}
	n, ok := numberOf(other)
	if !ok {
		panic(misuse(o.Name, "the operand must be a tensor or a Go number, not %T", other))
	}
	operand, result := operandTypes(o, dtype.PromoteWeak(a.Type(), n.dtype))
	if !n.fits(operand) {
		panic(misuse(o.Name, "%v is out of range for %v; convert the tensor with To first", other, operand))
	}
	return wrap(engine.Apply(o, result, converted(a, operand), n.spread(a.OnHost(), operand, a.Shape())))
}

func operandTypes(o *op.Op, common dtype.DType) (operand, result dtype.DType) {
	operand, result, ok := o.Types(common)
	if common == dtype.Bool && (o == op.Sub || o == op.Neg) {
		panic(misuse(o.Name, "not defined on Bool; convert the tensor with To first"))
	}
	if !ok {
		panic(misuse(o.Name, "not defined on %v; take Real() or Abs() first", common))
	}
	return operand, result
}

// commonType lets a tensor with no axes count as a scalar, so that a Float64 sum does not widen an image.
func commonType(a, b *engine.Value) dtype.DType {
	switch aScalar, bScalar := len(a.Shape()) == 0, len(b.Shape()) == 0; {
	case aScalar == bScalar:
		return dtype.Promote(a.Type(), b.Type())
	case aScalar:
		return dtype.PromoteWeak(b.Type(), a.Type())
	}
	return dtype.PromoteWeak(a.Type(), b.Type())
}
