package tensor

import (
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Complex returns re + i·im. Each is a real tensor or Go number, and at least one is a tensor.
func Complex(re, im any) *Tensor { return elementwise(op.Complex, re, im) }

// Polar returns abs·exp(i·angle), where abs is a real tensor or Go number.
func Polar(abs any, angle *Tensor) *Tensor {
	common, _, _ := combine("Polar", []any{abs, angle})
	if common.Kind() == dtype.Complex {
		panic(misuse("Polar", "the magnitude and the angle must be real"))
	}
	angle = angle.To(DType(dtype.Promote(angle.v.Type(), common)))
	return Complex(angle.Cos().Mul(abs), angle.Sin().Mul(abs))
}

// Conj returns complex conjugates. A real tensor is its own.
func (t *Tensor) Conj() *Tensor {
	if !t.is("Conj", dtype.Complex) {
		return t
	}
	return elementwise(op.Conj, t)
}

// Real returns real parts. A real tensor is its own.
func (t *Tensor) Real() *Tensor {
	v := t.value("Real")
	return wrap(converted(v, v.Type().Real()))
}

// Imag returns imaginary parts. Those of a real tensor are zero.
func (t *Tensor) Imag() *Tensor {
	if !t.is("Imag", dtype.Complex) {
		return ZerosLike(t)
	}
	return elementwise(op.Imag, t)
}

// Angle returns phases, from −π to π. That of a negative real number is π.
func (t *Tensor) Angle() *Tensor {
	v := t.value("Angle")
	return elementwise(op.Angle, wrap(converted(v, v.Type().Complex())))
}
