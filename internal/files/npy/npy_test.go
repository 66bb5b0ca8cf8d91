package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

func npyFile(version byte, header string, data []byte) []byte {
	var length any = uint32(len(header))
	if version == 1 {
		length = uint16(len(header))
	}
	return filetest.Pack(le, []byte(magic), []byte{version, 0}, length, []byte(header), data)
}

func npy(descr, order, shape string, data []byte) []byte {
	return npyFile(1, fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape), data)
}

// vector is a one-dimensional file of n elements.
func vector(descr string, n int, data []byte) []byte {
	return npy("'"+descr+"'", "False", fmt.Sprintf("(%d,)", n), data)
}

var goodNPY = map[string]filetest.Good{
	"bool":      {vector("|b1", 3, []byte{0, 1, 255}), filetest.ArrayOf(dtype.Bool, []int{3}, []byte{0, 1, 1})},
	"int8":      {vector("|i1", 2, filetest.Pack(le, []int8{-128, 127})), filetest.ArrayOf(dtype.Int16, []int{2}, []int16{-128, 127})},
	"uint32":    {vector(">u4", 2, filetest.Pack(binary.BigEndian, []uint32{1, math.MaxUint32})), filetest.ArrayOf(dtype.Int64, []int{2}, []int64{1, math.MaxUint32})},
	"uint64":    {vector("<u8", 1, filetest.Pack(le, uint64(math.MaxInt64))), filetest.ArrayOf(dtype.Int64, []int{1}, int64(math.MaxInt64))},
	"complex64": {vector(">c8", 1, filetest.Pack(binary.BigEndian, complex64(1+2i))), filetest.ArrayOf(dtype.Complex64, []int{1}, complex64(1+2i))},
	"float16": {
		vector("<f2", 6, filetest.Pack(le, []uint16{0x3c00, 0xc100, 0x7bff, 0x0001, 0xfc00, 0x7e00})),
		filetest.ArrayOf(dtype.Float32, []int{6}, []float32{1, -2.5, 65504, 0x1p-24, float32(math.Inf(-1)), math.Float32frombits(0x7fc00000)}),
	},
	"scalar": {npy("'<f8'", "True", "()", filetest.Pack(le, 2.5)), filetest.ArrayOf(dtype.Float64, nil, 2.5)},
	"empty":  {npy("'<f4'", "True", "(3, 0)", nil), filetest.Loaded{DType: dtype.Float32, Shape: []int{3, 0}, Data: nil}},
	"Fortran order": {
		npy("'|i1'", "True", "(2, 3, 2)", []byte{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}),
		filetest.ArrayOf(dtype.Int16, []int{2, 3, 2}, []int16{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}),
	},
	"Python 2": {npy("'|u1'", "False", "(1L, 2L)", []byte{4, 5}), filetest.ArrayOf(dtype.Uint8, []int{1, 2}, []byte{4, 5})},
	"version 2": {
		npyFile(2, `{"shape":(1,),"fortran_order":False,"descr":"u1"}`, []byte{7}), filetest.ArrayOf(dtype.Uint8, []int{1}, []byte{7}),
	},
	"version 3": {
		npyFile(3, "{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}", []byte{7}), filetest.ArrayOf(dtype.Uint8, []int{1}, []byte{7}),
	},
}

var badNPY = map[string]filetest.Bad{
	"object":          {vector("|O", 1, nil), "object"},
	"string":          {vector("<U3", 1, nil), "string"},
	"structured":      {npy("[('a', '<f4')]", "False", "(1,)", make([]byte, 4)), "structured"},
	"long double":     {vector("<f16", 1, make([]byte, 16)), `"f16" is not supported`},
	"large uint64":    {vector("<u8", 1, filetest.Pack(le, uint64(1<<63))), "9223372036854775808 does not fit"},
	"a terabyte":      {vector("|u1", 1<<40, nil), "needs 1099511627776 bytes"},
	"overflow":        {npy("'<f8'", "False", "(4294967296, 4294967296)", nil), "impossible"},
	"beyond an int":   {npy("'<f8'", "False", "(99999999999999999999,)", nil), "impossible"},
	"too many axes":   {npy("'<f8'", "False", "("+strings.Repeat("1,", 65)+")", make([]byte, 8)), "65 axes"},
	"negative length": {vector("<f8", -1, nil), "malformed"},
	"version 4":       {npyFile(4, "{}", nil), "version 4.0"},
	"endless header":  {[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "4294967295 bytes"},
}

func TestReadNPY(t *testing.T) { filetest.Check(t, Format{}, goodNPY, badNPY) }

func FuzzNPY(f *testing.F) { filetest.Fuzz(f, Format{}, goodNPY, badNPY) }

func TestFortranOrderInAllItsCases(t *testing.T) {
	for _, shape := range [][]int{
		{301, raw.ChunkElements / 100}, // many slabs at a time
		{raw.ChunkElements + 5, 3},     // less than one
		{200, 200, 70},                 // two
		{1, 7, 1, 5, 3, 1}, {1, 1}, {9},
	} {
		count := int(format.Array{DType: dtype.Uint8, Shape: shape}.Size())
		stored, want := make([]int32, count), make([]int32, count)
		for i := range want {
			at, rest := 0, i
			for _, n := range slices.Backward(shape) {
				at, rest = at*n+rest%n, rest/n
			}
			want[i], stored[at] = int32(i), int32(i)
		}
		lengths := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ",")
		got, err := filetest.Decode(Format{}, npy("'>i4'", "True", "("+lengths+",)", filetest.Pack(binary.BigEndian, stored)), "")
		filetest.Must(t, err)
		filetest.WantArray(t, got, filetest.ArrayOf(dtype.Int32, shape, want))
	}
}

func TestHeaderIsNumPys(t *testing.T) {
	for want, a := range map[string]format.Array{
		"{'descr': '<i8', 'fortran_order': False, 'shape': (), }":     {DType: dtype.Int64},
		"{'descr': '|b1', 'fortran_order': False, 'shape': (3,), }":   {DType: dtype.Bool, Shape: []int{3}},
		"{'descr': '<c8', 'fortran_order': False, 'shape': (2, 5), }": {DType: dtype.Complex64, Shape: []int{2, 5}},
	} {
		if got, want := string(Header(raw.ElementOf(a.DType), a.Shape)), fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n", want); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
