package tensor

import "gokernel/internal/device/op"

// Exp returns e to the power of each element.
func (t *Tensor) Exp() *Tensor { return elementwise(op.Exp, t) }

// Expm1 returns exp(t) − 1 for a real tensor, accurately near zero.
func (t *Tensor) Expm1() *Tensor { return elementwise(op.Expm1, t) }

// Log returns natural logarithms.
func (t *Tensor) Log() *Tensor { return elementwise(op.Log, t) }

// Log1p returns log(1 + t) for a real tensor, accurately near zero.
func (t *Tensor) Log1p() *Tensor { return elementwise(op.Log1p, t) }

// Log2 returns a real tensor's logarithms to base 2.
func (t *Tensor) Log2() *Tensor { return elementwise(op.Log2, t) }

// Log10 returns a real tensor's logarithms to base 10.
func (t *Tensor) Log10() *Tensor { return elementwise(op.Log10, t) }

// Sigmoid returns 1 / (1 + exp(−t)) for a real tensor.
func (t *Tensor) Sigmoid() *Tensor { return elementwise(op.Sigmoid, t) }

// Erf returns the error function of a real tensor.
func (t *Tensor) Erf() *Tensor { return elementwise(op.Erf, t) }

// Sin returns the sines of angles in radians.
func (t *Tensor) Sin() *Tensor { return elementwise(op.Sin, t) }

// Cos returns the cosines of angles in radians.
func (t *Tensor) Cos() *Tensor { return elementwise(op.Cos, t) }

// Tan returns the tangents of angles in radians.
func (t *Tensor) Tan() *Tensor { return elementwise(op.Tan, t) }

// Asin returns inverse sines.
func (t *Tensor) Asin() *Tensor { return elementwise(op.Asin, t) }

// Acos returns inverse cosines.
func (t *Tensor) Acos() *Tensor { return elementwise(op.Acos, t) }

// Atan returns inverse tangents.
func (t *Tensor) Atan() *Tensor { return elementwise(op.Atan, t) }

// Atan2 returns the angle, from −π to π, of each point (x, t), where x is a tensor or a Go number.
func (t *Tensor) Atan2(x any) *Tensor { return elementwise(op.Atan2, t, x) }

// Sinh returns hyperbolic sines.
func (t *Tensor) Sinh() *Tensor { return elementwise(op.Sinh, t) }

// Cosh returns hyperbolic cosines.
func (t *Tensor) Cosh() *Tensor { return elementwise(op.Cosh, t) }

// Tanh returns hyperbolic tangents.
func (t *Tensor) Tanh() *Tensor { return elementwise(op.Tanh, t) }
