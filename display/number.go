package display

import (
	"encoding/binary"
	"math"
	"reflect"

	"gokernel/internal/compute/cast"
	"gokernel/tensor"
)

func checkReal(caller string, t *tensor.Tensor) {
	if !cast.Value(t).Valid() {
		panic(misuse(caller, "the tensor is nil"))
	}
	if t.DType().IsComplex() {
		panic(misuse(caller, "%v%v is not real; take Abs(), Real() or Angle() first", t.DType(), t.Shape()))
	}
}

func checkScalar(caller string, t *tensor.Tensor) {
	if checkReal(caller, t); t.Size() != 1 {
		panic(misuse(caller, "a point is a tensor of one element, not of shape %v; reduce it first", t.Shape()))
	}
}

func isNumber(v reflect.Value) bool { return v.CanFloat() || v.CanInt() || v.CanUint() }

func numberIn(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return v.Float()
}

// decode reads one element of a real type. It is NaN if the element was never computed.
func decode(d tensor.DType, element []byte) float64 {
	order := binary.NativeEndian
	switch {
	case element == nil:
		return math.NaN()
	case d == tensor.Float32:
		return float64(math.Float32frombits(order.Uint32(element)))
	case d == tensor.Float64:
		return math.Float64frombits(order.Uint64(element))
	case d == tensor.Int64:
		return float64(int64(order.Uint64(element)))
	case d == tensor.Int32:
		return float64(int32(order.Uint32(element)))
	case d == tensor.Int16:
		return float64(int16(order.Uint16(element)))
	case d == tensor.Uint16:
		return float64(order.Uint16(element))
	}
	return float64(element[0])
}
