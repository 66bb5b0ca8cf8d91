package bmp

import (
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
)

// bmpFile has a palette of blue, green, red and a spare byte, and rows that are padded to four bytes.
func bmpFile(height, width int32, bits uint16, compression uint32, palette, rows string) []byte {
	start := uint32(54 + len(palette))
	return filetest.Pack(le, []byte("BM"), []uint32{start + uint32(len(rows)), 0, start, 40}, width, height, uint16(1), bits,
		[]uint32{compression, 0, 0, 0, uint32(len(palette) / 4), 0}, []byte(palette+rows))
}

const ramp = "\x00\x00\x00\x00\x01\x01\x01\x00\x02\x02\x02\x00"

var goodBMP = map[string]filetest.Good{
	"grey, from the bottom up": {bmpFile(2, 1, 8, 0, ramp, "\x01...\x02..."), filetest.BytesOf([]int{2, 1}, 2, 1)},
	"grey, from the top down":  {bmpFile(-2, 1, 8, 0, ramp, "\x01...\x02..."), filetest.BytesOf([]int{2, 1}, 1, 2)},
	"black and white":          {bmpFile(1, 2, 1, 0, "\x00\x00\x00\x00\xff\xff\xff\x00", "\x80..."), filetest.ArrayOf(dtype.Bool, []int{1, 2}, []byte{1, 0})},
	"palette":                  {bmpFile(1, 1, 4, 0, "\x03\x02\x01\x00", "\x00..."), filetest.BytesOf([]int{1, 1, 3}, 1, 2, 3)},
	"RGB":                      {bmpFile(1, 1, 24, 0, "", "\x03\x02\x01."), filetest.BytesOf([]int{1, 1, 3}, 1, 2, 3)},
	"RGB with a spare byte":    {bmpFile(1, 1, 32, 0, "", "\x03\x02\x01."), filetest.BytesOf([]int{1, 1, 3}, 1, 2, 3)},
}

var badBMP = map[string]filetest.Bad{
	"a terabyte":       {bmpFile(1<<20, 1<<20, 8, 0, ramp, ""), "cannot hold 1048576×1048576"},
	"run lengths":      {bmpFile(1, 1, 8, 1, ramp, "\x01\x01\x00\x01"), "save it as PNG or TIFF"},
	"past the palette": {bmpFile(1, 1, 8, 0, ramp, "\x09..."), "palette index"},
}

func TestReadBMP(t *testing.T) { filetest.Check(t, Format{}, goodBMP, badBMP) }

func FuzzBMP(f *testing.F) { filetest.Fuzz(f, Format{}, goodBMP, badBMP) }
