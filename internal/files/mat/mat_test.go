package mat

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/raw"
)

// A matBuilder makes MAT v5 files in one byte order.
type matBuilder struct{ binary.ByteOrder }

var intel, sparc = matBuilder{le}, matBuilder{be}

const doubleClass, singleClass, uint8Class, int16Class, int64Class = 6, 7, 9, 10, 14

func (m matBuilder) file(fields ...[]byte) []byte {
	return filetest.Pack(m, filetest.Padded([]byte("MATLAB 5.0"), 124), uint16(0x100), uint16('M'<<8|'I'), slices.Concat(fields...))
}

func (m matBuilder) field(kind uint32, data any) []byte {
	b := filetest.Pack(m, data)
	if 0 < len(b) && len(b) <= 4 {
		return filetest.Pack(m, uint32(len(b))<<16|kind, filetest.Padded(b, 4))
	}
	return filetest.Pack(m, kind, uint32(len(b)), filetest.Padded(b, raw.CeilDiv(len(b), 8)*8))
}

func (m matBuilder) variable(name string, flags uint32, shape []int32, parts ...[]byte) []byte {
	return m.field(variableField, slices.Concat(m.field(6, []uint32{flags, 0}), m.field(5, shape), m.field(1, []byte(name)), slices.Concat(parts...)))
}

// only is a file of one variable.
func (m matBuilder) only(flags uint32, shape []int32, parts ...[]byte) []byte {
	return m.file(m.variable("x", flags, shape, parts...))
}

func (m matBuilder) compressed(stream []byte) []byte {
	return filetest.Pack(m, uint32(compressedField), uint32(len(stream)), stream)
}

var (
	single1x1   = []int32{1, 1}
	seven       = intel.variable("x", doubleClass, single1x1, intel.field(9, 7.0))
	loadedSeven = filetest.ArrayOf(dtype.Float64, []int{1, 1}, 7.0)
)

var goodMAT5 = map[string]filetest.Good{
	"double stored as int16": {
		sparc.only(doubleClass, []int32{2, 3}, sparc.field(3, []int16{1, 4, -2, 5, 3, 600})), filetest.ArrayOf(dtype.Float64, []int{2, 3}, []float64{1, -2, 3, 4, 5, 600}),
	},
	"parts stored in different types": {
		sparc.file(sparc.compressed(filetest.Deflated(sparc.variable("long_name", singleClass|complexFlag, []int32{2, 1, 2},
			sparc.field(2, []uint8{1, 3, 2, 4}), sparc.field(7, []float32{.5, 0, -1, 8}))))),
		filetest.ArrayOf(dtype.Complex64, []int{2, 1, 2}, []complex64{1 + .5i, 2 - 1i, 3, 4 + 8i}),
	},
	"complex int16": {
		intel.only(int16Class|complexFlag, single1x1, intel.field(3, int16(-3)), intel.field(3, int16(4))), filetest.ArrayOf(dtype.Complex64, []int{1, 1}, complex64(-3+4i)),
	},
	"logical":                     {intel.only(uint8Class|logicalFlag, []int32{1, 3}, intel.field(2, []byte{0, 1, 2})), filetest.ArrayOf(dtype.Bool, []int{1, 3}, []byte{0, 1, 1})},
	"empty":                       {intel.only(doubleClass, []int32{0, 3}, intel.field(9, []byte{})), filetest.Loaded{DType: dtype.Float64, Shape: []int{0, 3}, Data: nil}},
	"stream without its checksum": {intel.file(intel.compressed(filetest.WithoutLast(4, filetest.Deflated(seven)))), loadedSeven},
}

var badMAT5 = map[string]filetest.Bad{
	"v7.3":           {filetest.Pack(le, filetest.Padded([]byte("MATLAB 7.3"), 124), uint16(0x200), []byte("IM")), "a file of their own"},
	"no variables":   {intel.file(), "holds no arrays"},
	"only a struct":  {intel.file(intel.structure("x", single1x1, "a", unnamed(7))), `no dense numeric array at the top level, only "x" (a struct), "x.a" (Float64[1 1])`},
	"unknown class":  {intel.only(99, single1x1), "no MAT class 99"},
	"too few values": {intel.only(doubleClass, []int32{1 << 20, 1 << 20}, intel.field(9, 7.0)), "needs 8796093022208 bytes, but has 8"},
	"negative size":  {intel.only(doubleClass, []int32{-1, 1}, intel.field(9, 7.0)), "impossible"},
	"no imaginary":   {intel.only(doubleClass|complexFlag, single1x1, intel.field(9, 7.0)), "ends too soon"},
	"text as values": {intel.only(doubleClass, single1x1, intel.field(16, []byte("a"))), "where numbers should"},
	"inexact":        {intel.only(int64Class|complexFlag, single1x1, intel.field(12, int64(1<<53+1)), intel.field(12, int64(0))), "does not fit"},
	"out of class":   {intel.only(uint8Class, single1x1, intel.field(1, int8(-1))), "-1 does not fit uint8"},
	"endless name":   {intel.file(intel.variable(strings.Repeat("x", 5000), doubleClass, single1x1)), "claims 5000 bytes"},
	"bad checksum":   {filetest.WithLastByteChanged(intel.file(intel.compressed(filetest.Deflated(seven)))), "checksum"},
	"bomb":           {intel.file(intel.compressed(filetest.Deflated(slices.Concat(seven, make([]byte, 1<<20))))), "expands to more"},
	"4 GiB in a few bytes": {
		intel.file(intel.compressed(filetest.Deflated(filetest.Pack(le, []uint32{variableField, math.MaxUint32})))), "claims 4294967295 bytes",
	},
}

func TestReadMAT5(t *testing.T) { filetest.Check(t, Format{}, goodMAT5, badMAT5) }

func FuzzMAT5(f *testing.F) {
	f.Add(intel.file(nest))
	f.Add(intel.file(intel.compressed(filetest.Deflated(nest))))
	filetest.Fuzz(f, Format{}, goodMAT5, badMAT5)
}

func TestNumbersAreFoundAmongOtherVariables(t *testing.T) {
	object := intel.field(variableField, slices.Concat(intel.field(6, []uint32{opaqueClass, 0}), intel.field(1, []byte("table"))))
	workspace := intel.variable("", uint8Class, single1x1, intel.field(2, []byte{1}))
	file := intel.file(intel.variable("notes", cellClass, []int32{0, 0}), object, seven, workspace)
	copy(file, "Any text")
	for _, name := range []string{"", "x"} {
		got, err := filetest.Decode(Format{}, file, name)
		filetest.Must(t, err)
		filetest.WantArray(t, got, loadedSeven)
	}
	_, err := filetest.Decode(Format{}, file, "notes")
	filetest.WantError(t, err, `array "notes": it is a cell array`)
	_, err = filetest.Decode(Format{}, file, "y")
	filetest.WantError(t, err, `no array "y"; it holds "notes" (a cell array), "table" (an object), "x" (Float64[1 1])`)
}

func mat4(order binary.ByteOrder, code, rows, columns, isComplex uint32, data any) []byte {
	return filetest.Pack(order, v4Header{code, rows, columns, isComplex, 2}, []byte("x\x00"), data)
}

var goodMAT4 = map[string]filetest.Good{
	"big-endian": {mat4(be, 1000, 2, 2, 0, []float64{1, 3, 2, 4}), filetest.ArrayOf(dtype.Float64, []int{2, 2}, []float64{1, 2, 3, 4})},
	"int16":      {mat4(le, 30, 1, 1, 0, int16(-5)), filetest.ArrayOf(dtype.Int16, []int{1, 1}, int16(-5))},
	"complex":    {mat4(le, 10, 1, 2, 1, []float32{1, 2, 3, 4}), filetest.ArrayOf(dtype.Complex64, []int{1, 2}, []complex64{1 + 3i, 2 + 4i})},
}

var badMAT4 = map[string]filetest.Bad{
	"text":        {mat4(le, 51, 1, 1, 0, []byte("a")), "a char array"},
	"sparse":      {mat4(le, 2, 1, 4, 1, make([]float64, 4)), "a sparse matrix"},
	"8 terabytes": {mat4(le, 0, 1<<20, 1<<20, 0, 7.0), "needs 8796093022208 bytes"},
	"overflow":    {mat4(le, 0, math.MaxUint32, math.MaxUint32, 1, 7.0), "impossible"},
	"then noise":  {append(mat4(le, 0, 1, 1, 0, 7.0), "not the header of a variable"...), "malformed"},
}

func TestReadMAT4(t *testing.T) { filetest.Check(t, Format{}, goodMAT4, badMAT4) }

func FuzzMAT4(f *testing.F) { filetest.Fuzz(f, Format{}, goodMAT4, badMAT4) }
