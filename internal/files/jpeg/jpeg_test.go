package jpeg

import (
	"bytes"
	"image"
	"testing"

	"gokernel/internal/files/filetest"
)

// reframed is a small JPEG file with another kind of frame, or other figures at the start of it.
func reframed(marker byte, figures string) []byte {
	file := filetest.JPEG(image.NewGray(image.Rect(0, 0, 1, 1)))
	frame := file[bytes.Index(file, []byte("\xff\xc0")):]
	frame[1] = marker
	copy(frame[4:], figures)
	return file
}

var goodJPEG = map[string]filetest.Good{
	"grey":   {filetest.JPEG(image.NewGray(image.Rect(0, 0, 2, 1))), filetest.BytesOf([]int{1, 2}, 0, 0)},
	"colour": {filetest.JPEG(image.NewRGBA(image.Rect(0, 0, 19, 3))), filetest.BytesOf([]int{3, 19, 3}, make([]byte, 3*19*3)...)},
}

var badJPEG = map[string]filetest.Bad{
	"4 gigapixels": {reframed(0xc0, "\x08\xff\xff\xff\xff"), "cannot hold 65535×65535"},
	"12 bits":      {reframed(0xc1, "\x0c"), "only 8-bit"},
	"lossless":     {reframed(0xc3, ""), "only 8-bit baseline and progressive"},
}

func TestReadJPEG(t *testing.T) { filetest.Check(t, Format{}, goodJPEG, badJPEG) }

func FuzzJPEG(f *testing.F) { filetest.Fuzz(f, Format{}, goodJPEG, badJPEG) }
