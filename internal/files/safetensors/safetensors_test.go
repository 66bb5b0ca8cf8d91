package safetensors

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func one(dtype, shape, offsets string) string {
	return `"a":{"dtype":"` + dtype + `","shape":` + shape + `,"data_offsets":` + offsets + `}`
}

func floats(values ...float32) filetest.Loaded {
	return filetest.ArrayOf(dtype.Float32, []int{len(values)}, values)
}

var two = one("U8", "[2]", "[0,2]")

var good = map[string]filetest.Good{
	"matrix":   {file("{"+one("U8", "[2,3]", "[0,6]")+"}", "\x01\x02\x03\x04\x05\x06"), filetest.BytesOf([]int{2, 3}, 1, 2, 3, 4, 5, 6)},
	"metadata": {file("{\n "+`"__metadata__": {"format": "pt"}, `+two+"}   ", "\x01\x02"), filetest.BytesOf([]int{2}, 1, 2)},
	"scalar":   {file("{"+one("I8", "[]", "[0,1]")+"}", "\xff"), filetest.ArrayOf(dtype.Int16, []int{}, int16(-1))},
	"empty":    {file("{"+one("U8", "[3,0]", "[0,0]")+"}", ""), filetest.BytesOf([]int{3, 0})},
	"bfloat16": {file("{"+one("BF16", "[2]", "[0,4]")+"}", "\xc0\x3f\x00\xc0"), floats(1.5, -2)},
	"E5M2":     {file("{"+one("F8_E5M2", "[3]", "[0,3]")+"}", "\x01\x7b\xfc"), floats(0x1p-16, 57344, float32(math.Inf(-1)))},
	"E4M3":     {file("{"+one("F8_E4M3", "[3]", "[0,3]")+"}", "\x01\x38\xfe"), floats(0x1p-9, 1, -448)},
}

var bad = map[string]filetest.Bad{
	"no arrays":    {file("{}", ""), "holds no arrays"},
	"vast header":  {[]byte("\xff\xff\xff\xff\xff\xff\xff\x7f{}"), "the limit is 100000000"},
	"long header":  {[]byte("\x00\x00\x00\x01\x00\x00\x00\x00{}"), "but the file has 10"},
	"text":         {[]byte(`camera: {"gain": 2}`), "unknown"},
	"not JSON":     {file(`{"a":nonsense}`, ""), "cannot be decoded"},
	"unclosed":     {file("{"+two, "12"), "corrupt"},
	"more JSON":    {file("{"+two+"}{}", "12"), "goes on after its end"},
	"twice":        {file("{"+two+","+two+"}", "12"), `two arrays are named "a"`},
	"no shape":     {file("{"+one("U8", "null", "[0,1]")+"}", "1"), "lacks a dtype, a shape"},
	"gap":          {file("{"+one("U8", "[1]", "[1,2]")+"}", "12"), "those before it end at 0"},
	"backwards":    {file("{"+one("U8", "[1]", "[0,-1]")+"}", "1"), "has the offsets [0 -1]"},
	"overlap":      {file("{"+two+`,"b`+two[2:]+"}", "12"), "those before it end at 2"},
	"more data":    {file("{"+two+"}", "123"), "need 2 bytes, but it has 3"},
	"lying shape":  {file("{"+one("F32", "[1099511627776]", "[0,4]")+"}", "1234"), "but has 4"},
	"both lying":   {file("{"+one("U8", "[1099511627776]", "[0,1099511627776]")+"}", "1234"), "truncated"},
	"vast shape":   {file("{"+one("U8", "[4294967296,4294967296]", "[0,0]")+"}", ""), "impossible"},
	"unknown type": {file("{"+one("F4", "[2]", "[0,1]")+"}", "1"), `"F4" is not supported`},
}

func TestRead(t *testing.T) { filetest.Check(t, Format{}, good, bad) }

func FuzzSafetensors(f *testing.F) { filetest.Fuzz(f, Format{}, good, bad) }

func TestParts(t *testing.T) {
	for _, c := range good {
		entries, err := Format{}.List(format.Source{ReaderAt: bytes.NewReader(c.File), Size: int64(len(c.File))})
		filetest.Must(t, err)
		filetest.CheckParts(t, entries[0].Describe, c.Want)
	}
}

func TestWriteAlignsEveryArray(t *testing.T) {
	var out bytes.Buffer
	filetest.Must(t, Format{}.WriteArchive(&out, []format.Named{
		{Name: "a", Array: filetest.BytesOf([]int{1}, 7).Array()},
		{Name: "λ", Array: filetest.ArrayOf(dtype.Float32, nil, float32(1)).Array()},
	}))
	want := file("{"+one("U8", "[1]", "[4,5]")+`,"λ":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}      `, "\x00\x00\x80\x3f\x07")
	if !bytes.Equal(out.Bytes(), want) || (len(want)-5)%8 != 0 {
		t.Errorf("got  %q\nwant %q", out.Bytes(), want)
	}
}

func TestWhatCannotBeWritten(t *testing.T) {
	for _, names := range [][]string{{"a", "a"}, {""}, {"\xff"}, {metadataName}} {
		var arrays []format.Named
		for _, name := range names {
			arrays = append(arrays, format.Named{Name: name, Array: filetest.BytesOf(nil, 1).Array()})
		}
		filetest.WantError(t, Format{}.WriteArchive(io.Discard, arrays), "cannot name an array")
	}
	filetest.WantError(t, Format{}.Write(io.Discard, filetest.ArrayOf(dtype.Complex128, nil, 1i).Array()), "no type for Complex128")
}
