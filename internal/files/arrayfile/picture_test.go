package arrayfile

import (
	"bytes"
	"image"
	"slices"
	"testing"

	"gokernel/internal/dtype"
)

// pngFile has the given rows, each of which starts with its filter, and before them any extra chunks: kind, data, and so on.
func pngFile(height, width uint32, bits, kind byte, rows string, extra ...string) []byte {
	file := bytes.NewBufferString(pngMagic)
	header := pack(be, width, height, []byte{bits, kind, 0, 0, 0})
	for chunk := range slices.Chunk(slices.Concat([]string{"IHDR", string(header)}, extra, []string{"IDAT", string(deflated([]byte(rows))), "IEND", ""}), 2) {
		_, _ = pngChunks{file, chunk[0]}.Write([]byte(chunk[1])) // a buffer does not fail
	}
	return file.Bytes()
}

var goodPNG = map[string]goodFile{
	"1 bit":                           {pngFile(1, 2, 1, pngGrey, "\x00\x80"), array(dtype.Bool, []int{1, 2}, []byte{1, 0})},
	"2 bits":                          {pngFile(1, 4, 2, pngGrey, "\x00\x1b"), bytesOf([]int{1, 4}, 0, 1, 2, 3)},
	"4 bits, one of them transparent": {pngFile(1, 2, 4, pngGrey, "\x00\xf3", "tRNS", "\x00\x03"), bytesOf([]int{1, 2}, 15, 3)},
	"16-bit grey and alpha":           {pngFile(1, 1, 16, pngGreyAlpha, "\x00\x01\x02\x00\x00"), array(dtype.Uint16, []int{1, 1, 2}, []uint16{0x102, 0})},
	"16-bit RGB":                      {pngFile(1, 1, 16, pngRGB, "\x00\x01\x02\x03\x04\x05\x06"), array(dtype.Uint16, []int{1, 1, 3}, []uint16{0x102, 0x304, 0x506})},
	"transparent RGB":                 {pngFile(1, 1, 8, pngRGB, "\x00\x01\x02\x03", "tRNS", "\x00\x01\x00\x02\x00\x03"), bytesOf([]int{1, 1, 3}, 1, 2, 3)},
	"transparent palette": {
		pngFile(1, 2, 1, pngPaletted, "\x00\x80", "PLTE", "\x01\x02\x03\x04\x05\x06", "tRNS", "\x00\x80"), bytesOf([]int{1, 2, 3}, 4, 5, 6, 1, 2, 3),
	},
}

var badPNG = map[string]badFile{
	"a terabyte":   {pngFile(1<<20, 1<<20, 8, pngGrey, ""), "cannot hold 1048576×1048576"},
	"no such type": {pngFile(1, 1, 8, 5, "\x00\x00"), "malformed"},
	"3 bits":       {pngFile(1, 1, 3, pngGrey, "\x00\x00"), "bit depth 3"},
	"too few rows": {pngFile(2, 1, 8, pngGrey, "\x00\x00"), "truncated"},
	"bomb":         {pngFile(1, 1, 8, pngGrey, string(make([]byte, 1<<20))), "too much pixel data"},
}

func TestReadPNG(t *testing.T) { checkFiles(t, goodPNG, badPNG) }

func FuzzPNG(f *testing.F) { fuzzFiles(f, goodPNG, badPNG) }

// reframed is a small JPEG file with another kind of frame, or other figures at the start of it.
func reframed(marker byte, figures string) []byte {
	file := jpegOf(image.NewGray(image.Rect(0, 0, 1, 1)))
	frame := file[bytes.Index(file, []byte("\xff\xc0")):]
	frame[1] = marker
	copy(frame[4:], figures)
	return file
}

var goodJPEG = map[string]goodFile{
	"grey":   {jpegOf(image.NewGray(image.Rect(0, 0, 2, 1))), bytesOf([]int{1, 2}, 0, 0)},
	"colour": {jpegOf(image.NewRGBA(image.Rect(0, 0, 19, 3))), bytesOf([]int{3, 19, 3}, make([]byte, 3*19*3)...)},
}

var badJPEG = map[string]badFile{
	"4 gigapixels": {reframed(0xc0, "\x08\xff\xff\xff\xff"), "cannot hold 65535×65535"},
	"12 bits":      {reframed(0xc1, "\x0c"), "only 8-bit"},
	"lossless":     {reframed(0xc3, ""), "only 8-bit baseline and progressive"},
}

func TestReadJPEG(t *testing.T) { checkFiles(t, goodJPEG, badJPEG) }

func FuzzJPEG(f *testing.F) { fuzzFiles(f, goodJPEG, badJPEG) }
