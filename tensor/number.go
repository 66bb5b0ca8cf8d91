package tensor

import (
	"math"
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/fused"
	"gokernel/internal/dtype"
)

// A number is a Go scalar on its way into a kernel.
type number struct {
	dtype   dtype.DType // the default type of its kind
	integer int64       // for Bool and Int64
	inexact complex128  // for all kinds
}

// numberOf accepts any of Go's numeric types and bool, also under another name.
func numberOf(x any) (number, bool) {
	switch v := reflect.ValueOf(x); {
	case v.CanFloat():
		return number{dtype: dtype.Float32, inexact: complex(v.Float(), 0)}, true
	case v.CanInt():
		return integer(v.Int()), true
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return numberOf(float64(v.Uint()))
	case v.CanUint():
		return integer(int64(v.Uint())), true
	case v.CanComplex():
		return number{dtype: dtype.Complex64, inexact: v.Complex()}, true
	case v.Kind() == reflect.Bool && v.Bool():
		return number{dtype.Bool, 1, 1}, true
	case v.Kind() == reflect.Bool:
		return number{dtype: dtype.Bool}, true
	}
	return number{}, false
}

func integer(n int64) number { return number{dtype.Int64, n, complex(float64(n), 0)} }

var integerRanges = map[dtype.DType][2]int64{
	dtype.Uint8: {0, math.MaxUint8}, dtype.Uint16: {0, math.MaxUint16},
	dtype.Int16: {math.MinInt16, math.MaxInt16}, dtype.Int32: {math.MinInt32, math.MaxInt32},
}

// fits is false for a number that would lose more than a fraction in type d.
func (n number) fits(d dtype.DType) bool {
	switch x := real(n.inexact); {
	case d == dtype.Bool || d.Kind() == dtype.Complex:
		return true
	case imag(n.inexact) != 0:
		return false
	case d.Kind() == dtype.Float:
		return true
	case n.dtype.Kind() >= dtype.Float:
		return x >= math.MinInt64 && x < math.MaxInt64 && integer(int64(x)).fits(d)
	case d == dtype.Int64:
		return true
	}
	return integerRanges[d][0] <= n.integer && n.integer <= integerRanges[d][1]
}

// spread makes a constant array of type d.
func (n number) spread(host bool, d dtype.DType, shape []int) *engine.Value {
	switch {
	case d.Kind() >= dtype.Float:
		return engine.Constant(host, d, shape, fused.Inexact(n.inexact, d))
	case n.dtype.Kind() >= dtype.Float:
		return converted(n.spread(host, dtype.Complex128, shape), d)
	}
	return converted(engine.Constant(host, dtype.Int64, shape, fused.Int(n.integer)), d)
}
