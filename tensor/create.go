package tensor

import "gokernel/internal/dtype"

// Zeros returns a Float32 tensor of zeros.
func Zeros(shape ...int) *Tensor { return Float32.Zeros(shape...) }

// Ones returns a Float32 tensor of ones.
func Ones(shape ...int) *Tensor { return Float32.Ones(shape...) }

// Full returns a tensor with one Go number everywhere. It is Float32, or Complex64 or Bool for such a value.
func Full(value any, shape ...int) *Tensor {
	d := Float32
	if n, ok := numberOf(value); ok && n.dtype != dtype.Int64 {
		d = DType(n.dtype)
	}
	return d.Full(value, shape...)
}

// Zeros returns a tensor of zeros.
func (d DType) Zeros(shape ...int) *Tensor { return d.full("Zeros", integer(0), shape) }

// Ones returns a tensor of ones.
func (d DType) Ones(shape ...int) *Tensor { return d.full("Ones", integer(1), shape) }

// Full returns a tensor with one Go number everywhere, converted as by To.
func (d DType) Full(value any, shape ...int) *Tensor {
	return d.full("Full", fillValue("Full", value), shape)
}

func (d DType) full(op string, n number, shape []int) *Tensor {
	return wrap(n.spread(false, d.checked(op), checkedShape(op, shape)))
}

// ZerosLike returns zeros with t's shape and type, where t is.
func ZerosLike(t *Tensor) *Tensor { return t.DType().ZerosLike(t) }

// OnesLike returns ones with t's shape and type, where t is.
func OnesLike(t *Tensor) *Tensor { return t.DType().OnesLike(t) }

// FullLike returns one Go number with t's shape and type, where t is.
func FullLike(t *Tensor, value any) *Tensor { return t.DType().FullLike(t, value) }

// ZerosLike returns zeros with t's shape, where t is.
func (d DType) ZerosLike(t *Tensor) *Tensor { return t.filledLike("ZerosLike", d, 0) }

// OnesLike returns ones with t's shape, where t is.
func (d DType) OnesLike(t *Tensor) *Tensor { return t.filledLike("OnesLike", d, 1) }

// FullLike returns one Go number with t's shape, where t is.
func (d DType) FullLike(t *Tensor, value any) *Tensor { return t.filledLike("FullLike", d, value) }

func (t *Tensor) filledLike(name string, d DType, value any) *Tensor {
	v := t.value(name)
	return wrap(fillValue(name, value).spread(v.OnHost(), d.checked(name), v.Shape()))
}

func fillValue(name string, value any) number {
	n, ok := numberOf(value)
	if !ok {
		panic(misuse(name, "the value must be a Go number, not %T", value))
	}
	return n
}
