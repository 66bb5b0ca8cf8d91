// Package raw converts between elements as files store them and as tensors hold them:
// their type, byte order and axis order.
package raw

import (
	"encoding/binary"
	"fmt"
	"math"

	"gokernel/internal/dtype"
)

var le, be = binary.LittleEndian, binary.BigEndian

// An Element is a type as files store it, in NumPy's notation: a kind (b, u, i, f or c) and a size in bytes.
type Element struct {
	Kind byte
	Size int
}

// A Conversion turns little-endian elements into those of a dtype. If they keep their size, dst may be src.
type Conversion struct {
	To    dtype.DType
	Apply func(dst, src []byte) error
}

// Conversions gives each element the narrowest dtype that holds it.
var Conversions = map[Element]Conversion{
	{'b', 1}:  {dtype.Bool, normaliseBools},
	{'u', 1}:  {dtype.Uint8, Unchanged},
	{'u', 2}:  {dtype.Uint16, Unchanged},
	{'u', 4}:  {dtype.Int64, widenUint32s},
	{'u', 8}:  {dtype.Int64, checkUint64s},
	{'i', 1}:  {dtype.Int16, widenInt8s},
	{'i', 2}:  {dtype.Int16, Unchanged},
	{'i', 4}:  {dtype.Int32, Unchanged},
	{'i', 8}:  {dtype.Int64, Unchanged},
	{'f', 2}:  {dtype.Float32, widenFloat16s},
	{'f', 4}:  {dtype.Float32, Unchanged},
	{'f', 8}:  {dtype.Float64, Unchanged},
	{'c', 8}:  {dtype.Complex64, Unchanged},
	{'c', 16}: {dtype.Complex128, Unchanged},
}

// ElementOf returns the element that stores t without conversion.
func ElementOf(t dtype.DType) Element {
	for e, c := range Conversions {
		if c.To == t && e.Size == t.Size() && e != (Element{'u', 8}) {
			return e
		}
	}
	panic(fmt.Sprintf("raw: no element stores %v", t))
}

// SwapBytes changes the byte order of the elements in b.
func (e Element) SwapBytes(b []byte) {
	size := e.Size
	if e.Kind == 'c' {
		size /= 2
	}
	switch size {
	case 2:
		for i := 0; i < len(b); i += 2 {
			le.PutUint16(b[i:], be.Uint16(b[i:]))
		}
	case 4:
		for i := 0; i < len(b); i += 4 {
			le.PutUint32(b[i:], be.Uint32(b[i:]))
		}
	case 8:
		for i := 0; i < len(b); i += 8 {
			le.PutUint64(b[i:], be.Uint64(b[i:]))
		}
	}
}

// Unchanged is the conversion of an element that is already a dtype.
func Unchanged(dst, src []byte) error {
	copy(dst, src)
	return nil
}

func normaliseBools(dst, src []byte) error {
	for i, b := range src {
		dst[i] = min(b, 1)
	}
	return nil
}

func widenInt8s(dst, src []byte) error {
	for i, b := range src {
		le.PutUint16(dst[2*i:], uint16(int8(b)))
	}
	return nil
}

func widenUint32s(dst, src []byte) error {
	for i := 0; i < len(src); i += 4 {
		le.PutUint64(dst[2*i:], uint64(le.Uint32(src[i:])))
	}
	return nil
}

func checkUint64s(dst, src []byte) error {
	for i := 0; i < len(src); i += 8 {
		v := le.Uint64(src[i:])
		if v > math.MaxInt64 {
			return fmt.Errorf("the uint64 value %d does not fit Int64, the widest integer type", v)
		}
	}
	return Unchanged(dst, src)
}

func widenFloat16s(dst, src []byte) error {
	for i := 0; i < len(src); i += 2 {
		half := uint32(le.Uint16(src[i:]))
		sign, exponent, fraction := half>>15, half>>10&0x1f, half&0x3ff
		var magnitude uint32
		switch exponent {
		case 0: // zero or subnormal
			magnitude = math.Float32bits(float32(fraction) * 0x1p-24)
		case 0x1f: // infinite or NaN
			magnitude = 0xff<<23 | fraction<<13
		default:
			magnitude = (exponent-15+127)<<23 | fraction<<13
		}
		le.PutUint32(dst[2*i:], sign<<31|magnitude)
	}
	return nil
}
