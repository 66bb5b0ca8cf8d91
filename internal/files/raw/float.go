package raw

import (
	"math"
	"sync"

	"gokernel/internal/dtype"
)

// A Type is a stored element with its conversion, for a format that has types which NumPy lacks.
type Type struct {
	Element Element
	Convert Conversion
}

// TypeOf is the Type that NumPy gives that kind and size.
func TypeOf(kind byte, size int) Type {
	return Type{Element{kind, size}, Conversions[Element{kind, size}]}
}

// The narrow floats of machine learning, under PyTorch's names. Each is exact in Float32 or Complex64.
var (
	BFloat16     = Type{Element{'f', 2}, Conversion{dtype.Float32, widenBFloat16s}}
	Complex32    = Type{Element{'c', 4}, Conversion{dtype.Complex64, widenFloat16s}}
	Float8E5M2   = Type{Element{'f', 1}, Conversion{dtype.Float32, widenE5M2s}}
	Float8E4M3FN = Type{Element{'f', 1}, Conversion{dtype.Float32, widenE4M3s}}
)

// A bfloat16 is the upper half of a float32.
func widenBFloat16s(dst, src []byte) error {
	for i := 0; i < len(src); i += 2 {
		le.PutUint32(dst[2*i:], uint32(le.Uint16(src[i:]))<<16)
	}
	return nil
}

// An E5M2 is the upper half of a float16.
func widenE5M2s(dst, src []byte) error {
	for i, b := range src {
		_ = widenFloat16s(dst[4*i:], []byte{0, b}) // it never fails
	}
	return nil
}

func widenE4M3s(dst, src []byte) error {
	magnitudes := e4m3Magnitudes()
	for i, b := range src {
		le.PutUint32(dst[4*i:], uint32(b>>7)<<31|math.Float32bits(magnitudes[b&0x7f]))
	}
	return nil
}

// An E4M3 has an exponent bias of 7, no infinity, and one NaN of each sign.
var e4m3Magnitudes = sync.OnceValue(func() *[128]float32 {
	var table [128]float32
	for b := range table {
		exponent, significand := b>>3, b&7
		if exponent > 0 {
			significand += 8
		}
		table[b] = float32(math.Ldexp(float64(significand), max(exponent, 1)-7-3))
	}
	table[0x7f] = float32(math.NaN())
	return &table
})
