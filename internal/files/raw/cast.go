package raw

import (
	"fmt"
	"math"

	"gokernel/internal/dtype"
)

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

var casts = map[Element]func(to dtype.DType) func(dst, src []byte) error{
	{Kind: 'i', Size: 1}: castFrom[int8], {Kind: 'i', Size: 2}: castFrom[int16], {Kind: 'i', Size: 4}: castFrom[int32], {Kind: 'i', Size: 8}: castFrom[int64],
	{Kind: 'u', Size: 1}: castFrom[uint8], {Kind: 'u', Size: 2}: castFrom[uint16], {Kind: 'u', Size: 4}: castFrom[uint32], {Kind: 'u', Size: 8}: castFrom[uint64],
	{Kind: 'f', Size: 4}: castFrom[float32], {Kind: 'f', Size: 8}: castFrom[float64],
}

// Cast converts between real types, in aligned memory. A value that would change is an error.
func Cast(from Element, to dtype.DType) Conversion {
	c := Conversions[from]
	if c.To == to {
		return c
	}
	return Conversion{To: to, Apply: casts[from](to)}
}

func castFrom[S number](to dtype.DType) func(dst, src []byte) error {
	return map[dtype.DType]func(dst, src []byte) error{
		dtype.Bool: nonZero[S], dtype.Uint8: exactly[S, uint8], dtype.Int16: exactly[S, int16], dtype.Uint16: exactly[S, uint16],
		dtype.Int32: exactly[S, int32], dtype.Int64: exactly[S, int64], dtype.Float32: exactly[S, float32], dtype.Float64: exactly[S, float64],
	}[to]
}

func nonZero[S number](dst, src []byte) error {
	for i, v := range View[S](src) {
		dst[i] = 0
		if v != 0 {
			dst[i] = 1
		}
	}
	return nil
}

func exactly[S, D number](dst, src []byte) error {
	out := View[D](dst)
	for i, v := range View[S](src) {
		w := D(v)
		same := S(w) == v && (w < 0) == (v < 0)
		if !same && !math.IsNaN(float64(w)) {
			return fmt.Errorf("the value %v does not fit %T", v, w)
		}
		out[i] = w
	}
	return nil
}

// ComplexFor is the narrowest complex type that holds t's values. Int64 gets Complex128, the widest there is.
func ComplexFor(t dtype.DType) dtype.DType {
	if t == dtype.Int32 || t == dtype.Int64 {
		return dtype.Complex128
	}
	return t.Complex()
}
