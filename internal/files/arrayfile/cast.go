package arrayfile

import (
	"fmt"
	"math"

	"gokernel/internal/dtype"
)

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

var casts = map[element]func(to dtype.DType) func(dst, src []byte) error{
	{'i', 1}: castFrom[int8], {'i', 2}: castFrom[int16], {'i', 4}: castFrom[int32], {'i', 8}: castFrom[int64],
	{'u', 1}: castFrom[uint8], {'u', 2}: castFrom[uint16], {'u', 4}: castFrom[uint32], {'u', 8}: castFrom[uint64],
	{'f', 4}: castFrom[float32], {'f', 8}: castFrom[float64],
}

// cast converts between real types, in aligned memory. A value that would change is an error.
func cast(from element, to dtype.DType) conversion {
	if c := conversions[from]; c.to == to {
		return c
	}
	return conversion{to, casts[from](to)}
}

func castFrom[S number](to dtype.DType) func(dst, src []byte) error {
	return map[dtype.DType]func(dst, src []byte) error{
		dtype.Bool: nonZero[S], dtype.Uint8: exactly[S, uint8], dtype.Int16: exactly[S, int16], dtype.Uint16: exactly[S, uint16],
		dtype.Int32: exactly[S, int32], dtype.Int64: exactly[S, int64], dtype.Float32: exactly[S, float32], dtype.Float64: exactly[S, float64],
	}[to]
}

func nonZero[S number](dst, src []byte) error {
	for i, v := range view[S](src) {
		dst[i] = 0
		if v != 0 {
			dst[i] = 1
		}
	}
	return nil
}

func exactly[S, D number](dst, src []byte) error {
	out := view[D](dst)
	for i, v := range view[S](src) {
		w := D(v)
		if same := S(w) == v && (w < 0) == (v < 0); !same && !math.IsNaN(float64(w)) {
			return fmt.Errorf("the value %v does not fit %T", v, w)
		}
		out[i] = w
	}
	return nil
}

// complexFor is the narrowest complex type whose parts hold t's values, as far as any does.
func complexFor(t dtype.DType) dtype.DType {
	if t == dtype.Int32 || t == dtype.Int64 {
		return dtype.Complex128
	}
	return t.Complex()
}
