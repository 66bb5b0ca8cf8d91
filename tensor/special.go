package tensor

import (
	"math"

	"gokernel/internal/device/op"
)

// Sinc returns sin(πt) / (πt), which is 1 at 0.
func (t *Tensor) Sinc() *Tensor {
	v := t.value("Sinc")
	return Scope(func() *Tensor {
		// Near 0 the quotient's derivative loses its digits, so the power series takes over.
		const near, lastPower = 0.25, 10
		angle := wrap(converted(v, v.Type().Inexact())).Mul(math.Pi)
		square, series := angle.Square(), OnesLike(angle)
		for k := float64(lastPower); k > 0; k -= 2 {
			series = series.Mul(square).Mul(-1 / (k * (k + 1))).Add(1)
		}
		return Where(angle.Abs().Less(near), series, angle.Sin().Div(angle))
	})
}

// I0 returns the modified Bessel function of the first kind and order 0, of a real tensor.
func (t *Tensor) I0() *Tensor { return elementwise(op.I0, t) }

// J0 returns the Bessel function of the first kind and order 0, of a real tensor.
func (t *Tensor) J0() *Tensor { return elementwise(op.J0, t) }

// J1 returns the Bessel function of the first kind and order 1, of a real tensor.
func (t *Tensor) J1() *Tensor { return elementwise(op.J1, t) }
