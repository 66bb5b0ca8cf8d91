package op

import (
	"math"
	"unsafe"

	"gokernel/internal/dtype"
)

// Converter returns the CPU function that converts an array from one element type to another.
// At least one of the two is a register type. A complex number gives its real part, except to Bool.
// Floats are cut towards zero and held within Int64, NaN gives 0, and narrower integers wrap.
func Converter(from, to dtype.DType) Func { return converters[from][to] }

var converters = [...]Funcs{
	dtype.Bool:   fromReal[uint8](),
	dtype.Uint8:  fromReal[uint8](),
	dtype.Int16:  fromReal[int16](),
	dtype.Uint16: fromReal[uint16](),
	dtype.Int32:  fromReal[int32](),
	i64:          fromReal[int64](),
	f32:          fromFloat[float32](),
	f64:          fromFloat[float64](),
	c64:          fromComplex[complex64](),
	c128:         fromComplex[complex128](),
}

type realElement interface {
	ordered | uint8 | int16 | uint16 | int32
}

func fromReal[T realElement]() Funcs {
	return Funcs{
		dtype.Bool:   each(nonZero[T]),
		dtype.Uint8:  convert[T, uint8],
		dtype.Int16:  convert[T, int16],
		dtype.Uint16: convert[T, uint16],
		dtype.Int32:  convert[T, int32],
		i64:          convert[T, int64],
		f32:          convert[T, float32],
		f64:          convert[T, float64],
		c64:          each(func(x T) complex64 { return complex(float32(x), 0) }),
		c128:         each(func(x T) complex128 { return complex(float64(x), 0) }),
	}
}

func fromFloat[T float32 | float64]() Funcs {
	return withIntegers(fromReal[T](), func(x T) float64 { return float64(x) })
}

func fromComplex[T complex64 | complex128]() Funcs {
	realPart := func(z T) float64 { return real(complex128(z)) }
	return withIntegers(Funcs{
		dtype.Bool: each(nonZero[T]),
		f32:        each(func(z T) float32 { return float32(realPart(z)) }),
		f64:        each(realPart),
		c64:        each(func(z T) complex64 { return complex64(z) }),
		c128:       each(func(z T) complex128 { return complex128(z) }),
	}, realPart)
}

// withIntegers defines the conversions to integers, which Go leaves to the processor when a value is out of range.
func withIntegers[T any](funcs Funcs, float func(T) float64) Funcs {
	funcs[dtype.Uint8] = each(func(x T) uint8 { return uint8(saturate(float(x))) })
	funcs[dtype.Int16] = each(func(x T) int16 { return int16(saturate(float(x))) })
	funcs[dtype.Uint16] = each(func(x T) uint16 { return uint16(saturate(float(x))) })
	funcs[dtype.Int32] = each(func(x T) int32 { return int32(saturate(float(x))) })
	funcs[i64] = each(func(x T) int64 { return saturate(float(x)) })
	return funcs
}

func saturate(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	case x <= math.MinInt64:
		return math.MinInt64
	}
	return int64(x)
}

func convert[From, To realElement](n int, out, a, _, _ unsafe.Pointer) {
	results := array[To](out, n)
	for i, x := range array[From](a, n) {
		results[i] = To(x)
	}
}

func nonZero[T comparable](x T) bool {
	var zero T
	return x != zero
}
