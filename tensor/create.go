package tensor

import (
	"reflect"
	"unsafe"

	"gokernel/internal/dtype"
	"gokernel/internal/engine"
)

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

// Full returns a tensor with one Go number everywhere.
func (d DType) Full(value any, shape ...int) *Tensor {
	n, ok := numberOf(value)
	if !ok {
		panic(misuse("Full", "the value must be a Go number, not %T", value))
	}
	return d.full("Full", n, shape)
}

func (d DType) full(op string, n number, shape []int) *Tensor {
	return wrap(n.spread(false, d.checked(op), checkedShape(op, shape)))
}

// FromSlice copies a Go slice of numbers, in row-major order, into a tensor of the slice's element
// type: a []float64 gives Float64 and an []int Int64. With no shape the tensor has one axis.
func FromSlice(data any, shape ...int) *Tensor {
	slice := reflect.ValueOf(data)
	var d dtype.DType
	ok := slice.Kind() == reflect.Slice
	if ok {
		d, ok = sliceTypes[slice.Type().Elem().Kind()]
	}
	if !ok {
		panic(misuse("FromSlice", "%T is not a slice of bool, uint8, int16, uint16, int32, int64, int, floats or complex numbers", data))
	}
	if len(shape) == 0 {
		shape = []int{slice.Len()}
	}
	shape = fittedShape("FromSlice", shape, slice.Len(), "the slice")
	return wrap(must(engine.Upload(d, shape, unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*d.Size()))))
}

// FromSlice copies a Go slice of numbers, in row-major order, into a tensor of type d.
func (d DType) FromSlice(data any, shape ...int) *Tensor { return FromSlice(data, shape...).To(d) }

var sliceTypes = map[reflect.Kind]dtype.DType{
	reflect.Bool: dtype.Bool, reflect.Uint8: dtype.Uint8, reflect.Int16: dtype.Int16, reflect.Uint16: dtype.Uint16,
	reflect.Int32: dtype.Int32, reflect.Int64: dtype.Int64, reflect.Int: dtype.Int64,
	reflect.Float32: dtype.Float32, reflect.Float64: dtype.Float64,
	reflect.Complex64: dtype.Complex64, reflect.Complex128: dtype.Complex128,
}
