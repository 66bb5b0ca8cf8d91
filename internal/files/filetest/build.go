package filetest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/jpeg"

	"gokernel/internal/dtype"
)

// Pack lays out fixed-size values, or slices of them.
func Pack(order binary.ByteOrder, values ...any) []byte {
	var b []byte
	for _, v := range values {
		var err error
		b, err = binary.Append(b, order, v)
		if err != nil {
			panic(err)
		}
	}
	return b
}

// ArrayOf is an array of the given elements, which are a slice or one value.
func ArrayOf(t dtype.DType, shape []int, elements any) Loaded {
	return Loaded{t, shape, Pack(binary.LittleEndian, elements)}
}

// Padded extends b with zeros to n bytes.
func Padded(b []byte, n int) []byte { return append(b, make([]byte, n-len(b))...) }

// Deflated is b as a zlib stream.
func Deflated(b []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(b) // a buffer does not fail
	_ = w.Close()
	return out.Bytes()
}

// WithLastByteChanged spoils the checksum at the end of b.
func WithLastByteChanged(b []byte) []byte {
	b[len(b)-1]++
	return b
}

// BytesOf is a Uint8 array.
func BytesOf(shape []int, values ...byte) Loaded {
	return Loaded{DType: dtype.Uint8, Shape: shape, Data: values}
}

// JPEG encodes m at the highest quality.
func JPEG(m image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, m, &jpeg.Options{Quality: 100}) // a buffer does not fail
	return out.Bytes()
}

// WithoutLast drops the last n bytes of b.
func WithoutLast(n int, b []byte) []byte { return b[:len(b)-n] }
