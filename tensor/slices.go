package tensor

import (
	"reflect"
	"unsafe"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// FromSlice copies a Go slice of numbers, in row-major order, into a tensor of the slice's element
// type: a []float64 gives Float64 and an []int Int64. With no shape the tensor has one axis, or one
// for each level of a slice of slices.
//
//gokernel:eager
func FromSlice(data any, shape ...int) *Tensor {
	slice, nesting := flattened(reflect.ValueOf(data))
	var d dtype.DType
	ok := slice.Kind() == reflect.Slice
	if ok {
		d, ok = sliceTypes[slice.Type().Elem().Kind()]
	}
	if !ok {
		panic(misuse("FromSlice", "%T is not a slice of bool, uint8, int16, uint16, int32, int64, int, floats or complex numbers", data))
	}
	if len(shape) == 0 {
		shape = nesting
	}
	shape = fittedShape("FromSlice", shape, slice.Len(), "the slice")
	return wrap(must(engine.Upload(false, d, shape, unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*d.Size()))))
}

// FromSlice copies a Go slice of numbers, in row-major order, into a tensor of type d.
//
//gokernel:eager
func (d DType) FromSlice(data any, shape ...int) *Tensor { return FromSlice(data, shape...).To(d) }

var sliceTypes = map[reflect.Kind]dtype.DType{
	reflect.Bool: dtype.Bool, reflect.Uint8: dtype.Uint8, reflect.Int16: dtype.Int16, reflect.Uint16: dtype.Uint16,
	reflect.Int32: dtype.Int32, reflect.Int64: dtype.Int64, reflect.Int: dtype.Int64,
	reflect.Float32: dtype.Float32, reflect.Float64: dtype.Float64,
	reflect.Complex64: dtype.Complex64, reflect.Complex128: dtype.Complex128,
}

// maxNesting is NumPy's limit on axes. It stops at a slice type that is its own element.
const maxNesting = 64

// flattened joins the rows of a slice of slices, and gives the length at each level.
func flattened(slice reflect.Value) (flat reflect.Value, shape []int) {
	if slice.Kind() != reflect.Slice {
		return slice, nil
	}
	for shape = []int{slice.Len()}; slice.Type().Elem().Kind() == reflect.Slice && len(shape) < maxNesting; slice = flat {
		length := 0
		if slice.Len() > 0 {
			length = slice.Index(0).Len()
		}
		flat, shape = reflect.MakeSlice(slice.Type().Elem(), 0, slice.Len()*length), append(shape, length)
		for _, row := range slice.Seq2() {
			if row.Len() != length {
				panic(misuse("FromSlice", "the rows along axis %d have different lengths, %d and %d", len(shape)-1, length, row.Len()))
			}
			flat = reflect.AppendSlice(flat, row)
		}
	}
	return slice, shape
}

// Item returns the only element of a real tensor. It waits for the device.
func (t *Tensor) Item() float64 {
	v := t.value("Item")
	if v.Len() != 1 {
		panic(misuse("Item", "%s has %d elements, not one; reduce it first, or use Float64s", describe(v), v.Len()))
	}
	return reals[float64]("Item", v)[0]
}

// Float64s returns the elements of a real tensor in row-major order. It waits for the device.
func (t *Tensor) Float64s() []float64 { return reals[float64]("Float64s", t.value("Float64s")) }

// Float32s is Float64s in single precision.
func (t *Tensor) Float32s() []float32 { return reals[float32]("Float32s", t.value("Float32s")) }

// Ints returns the elements of an integer or Bool tensor in row-major order. It waits for the device.
func (t *Tensor) Ints() []int {
	v := t.value("Ints")
	if v.Type().Kind() > dtype.Integer {
		panic(misuse("Ints", "%s is not of an integer type; Round it and convert it with To first", describe(v)))
	}
	return reals[int]("Ints", v)
}

// Bools returns whether each element is not zero, in row-major order. It waits for the device.
func (t *Tensor) Bools() []bool { return downloaded[bool](t.value("Bools"), dtype.Bool) }

// Complex128s returns the elements of any tensor in row-major order. It waits for the device.
func (t *Tensor) Complex128s() []complex128 {
	return downloaded[complex128](t.value("Complex128s"), dtype.Complex128)
}

// downloaded converts on the device, to the type d that matches T.
func downloaded[T any](v *engine.Value, d dtype.DType) (elements []T) {
	Scope(func() *Tensor {
		elements = must(engine.Download[T](converted(v, d)))
		return nil
	})
	return elements
}

func reals[To engine.Real](name string, v *engine.Value) []To {
	switch v.Type() {
	case dtype.Bool, dtype.Uint8:
		return must(engine.DownloadAs[uint8, To](v))
	case dtype.Int16:
		return must(engine.DownloadAs[int16, To](v))
	case dtype.Uint16:
		return must(engine.DownloadAs[uint16, To](v))
	case dtype.Int32:
		return must(engine.DownloadAs[int32, To](v))
	case dtype.Int64:
		return must(engine.DownloadAs[int64, To](v))
	case dtype.Float32:
		return must(engine.DownloadAs[float32, To](v))
	case dtype.Float64:
		return must(engine.DownloadAs[float64, To](v))
	}
	panic(misuse(name, "%s is not real; take Real(), Imag() or Abs() first, or use Complex128s", describe(v)))
}
