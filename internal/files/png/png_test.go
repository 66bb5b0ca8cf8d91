package png

import (
	"bytes"
	"slices"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
)

// pngFile has the given rows, each of which starts with its filter, and before them any extra chunks: kind, data, and so on.
func pngFile(height, width uint32, bits, kind byte, rows string, extra ...string) []byte {
	file := bytes.NewBufferString(magic)
	header := filetest.Pack(be, width, height, []byte{bits, kind, 0, 0, 0})
	for chunk := range slices.Chunk(slices.Concat([]string{"IHDR", string(header)}, extra, []string{"IDAT", string(filetest.Deflated([]byte(rows))), "IEND", ""}), 2) {
		_, _ = chunkWriter{file, chunk[0]}.Write([]byte(chunk[1])) // a buffer does not fail
	}
	return file.Bytes()
}

var goodPNG = map[string]filetest.Good{
	"1 bit":                           {pngFile(1, 2, 1, grey, "\x00\x80"), filetest.ArrayOf(dtype.Bool, []int{1, 2}, []byte{1, 0})},
	"2 bits":                          {pngFile(1, 4, 2, grey, "\x00\x1b"), filetest.BytesOf([]int{1, 4}, 0, 1, 2, 3)},
	"4 bits, one of them transparent": {pngFile(1, 2, 4, grey, "\x00\xf3", "tRNS", "\x00\x03"), filetest.BytesOf([]int{1, 2}, 15, 3)},
	"16-bit grey and alpha":           {pngFile(1, 1, 16, greyAlpha, "\x00\x01\x02\x00\x00"), filetest.ArrayOf(dtype.Uint16, []int{1, 1, 2}, []uint16{0x102, 0})},
	"16-bit RGB":                      {pngFile(1, 1, 16, rgb, "\x00\x01\x02\x03\x04\x05\x06"), filetest.ArrayOf(dtype.Uint16, []int{1, 1, 3}, []uint16{0x102, 0x304, 0x506})},
	"transparent RGB":                 {pngFile(1, 1, 8, rgb, "\x00\x01\x02\x03", "tRNS", "\x00\x01\x00\x02\x00\x03"), filetest.BytesOf([]int{1, 1, 3}, 1, 2, 3)},
	"transparent palette": {
		pngFile(1, 2, 1, paletted, "\x00\x80", "PLTE", "\x01\x02\x03\x04\x05\x06", "tRNS", "\x00\x80"), filetest.BytesOf([]int{1, 2, 3}, 4, 5, 6, 1, 2, 3),
	},
}

var badPNG = map[string]filetest.Bad{
	"a terabyte":   {pngFile(1<<20, 1<<20, 8, grey, ""), "cannot hold 1048576×1048576"},
	"no such type": {pngFile(1, 1, 8, 5, "\x00\x00"), "malformed"},
	"3 bits":       {pngFile(1, 1, 3, grey, "\x00\x00"), "bit depth 3"},
	"too few rows": {pngFile(2, 1, 8, grey, "\x00\x00"), "truncated"},
	"bomb":         {pngFile(1, 1, 8, grey, string(make([]byte, 1<<20))), "too much pixel data"},
}

func TestReadPNG(t *testing.T) { filetest.Check(t, Format{}, goodPNG, badPNG) }

func FuzzPNG(f *testing.F) { filetest.Fuzz(f, Format{}, goodPNG, badPNG) }
