// Package jpeg reads JPEG files, and the JPEG images inside TIFF files.
package jpeg

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

// MaxRatio is the most pixels that one byte can stand for: a block of 64 takes a bit at least.
const MaxRatio = 512

// Format implements [format.Format].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "JPEG" }

// Match implements [format.Format].
func (Format) Match(head []byte) format.Match { return format.MatchMagic(head, "\xff\xd8\xff") }

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) { return format.Single(f, describe), nil }

func describe(f format.Source) (format.Stored, error) {
	height, width, channels, err := ReadHeader(f.Reader())
	if err != nil {
		return format.Stored{}, err
	}
	pixels := int64(width) * int64(height)
	if pixels == 0 || pixels > f.Size*MaxRatio {
		return format.Stored{}, fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold %d×%d pixels", f.Size, height, width)
	}
	return format.Stored{DType: dtype.Uint8, Shape: format.ImageShape(height, width, channels), Axes: format.ImageAxes(channels), Decode: func(dst []byte) error {
		return Decode(dst, f.Reader())
	}}, nil
}

// ReadHeader returns the size of an image.
func ReadHeader(r io.Reader) (height, width, channels int, err error) {
	config, err := jpeg.DecodeConfig(r)
	channels = cmp.Or(map[color.Model]int{color.GrayModel: 1, color.CMYKModel: 4}[config.ColorModel], 3)
	return config.Height, config.Width, channels, explain(err)
}

func explain(err error) error {
	if _, unsupported := errors.AsType[jpeg.UnsupportedError](err); unsupported {
		return fmt.Errorf("only 8-bit baseline and progressive JPEG is supported (%w); save it as TIFF or PNG", err)
	}
	if _, malformed := errors.AsType[jpeg.FormatError](err); malformed {
		// Package jpeg loses its place among the restart markers of a progressive image with subsampled colours.
		return fmt.Errorf("%w; if another program can read it, save it there as TIFF or PNG", format.DecodeError("the JPEG image", err))
	}
	return format.DecodeError("the JPEG image", err)
}

// Decode fills dst, which has the size that the image's header gives, with grey, RGB or CMYK.
func Decode(dst []byte, r io.Reader) error {
	// A progressive image keeps a 32-bit coefficient beside each sample.
	if err := format.CheckMemory(7 * int64(len(dst))); err != nil {
		return err
	}
	decoded, err := jpeg.Decode(r)
	if err != nil {
		return explain(err)
	}
	height := decoded.Bounds().Dy()
	size := len(dst) / height
	for y := range height {
		row := dst[y*size:][:size]
		switch m := decoded.(type) {
		case *image.Gray:
			copy(row, m.Pix[y*m.Stride:])
		case *image.CMYK:
			copy(row, m.Pix[y*m.Stride:])
		case *image.RGBA:
			for x := range size / 3 {
				copy(row[3*x:], m.Pix[y*m.Stride+4*x:][:3])
			}
		case *image.YCbCr:
			convertYCbCr(row, m, y)
		}
	}
	return nil
}

// halvedAxes lists the subsamplings that libjpeg interpolates, with their horizontal and vertical factors.
var halvedAxes = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2}, image.YCbCrSubsampleRatio440: {1, 2},
}

// convertYCbCr fills row with RGB. It interpolates chroma as libjpeg does, to agree with Pillow and MATLAB.
// Package image repeats chroma samples instead, which is tens of levels off at an edge.
func convertYCbCr(row []byte, m *image.YCbCr, y int) {
	step, halved := halvedAxes[m.SubsampleRatio]
	if step.X == 2 && m.Rect.Dx() <= 4 { // too narrow for libjpeg to interpolate
		halved = false
	}
	nearY, farY := neighbours(y, max(step.Y, 1), m.Rect.Dy())
	near, far := nearY*m.CStride, farY*m.CStride
	for x := range m.Rect.Dx() {
		c := m.YCbCrAt(x, y)
		if halved {
			nearX, farX := neighbours(x, step.X, m.Rect.Dx())
			mix := func(p []byte) byte {
				return byte((9*int(p[near+nearX]) + 3*int(p[near+farX]) + 3*int(p[far+nearX]) + int(p[far+farX]) + 8 - x&1) / 16)
			}
			c.Cb, c.Cr = mix(m.Cb), mix(m.Cr)
		}
		row[3*x], row[3*x+1], row[3*x+2] = color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
	}
}

// neighbours returns the two chroma samples nearest to pixel i of n. There is one sample for every step pixels.
func neighbours(i, step, n int) (near, far int) {
	if step == 1 {
		return i, i
	}
	return i / 2, min(max(i/2+i%2*2-1, 0), (n-1)/2)
}
