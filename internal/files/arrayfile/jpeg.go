package arrayfile

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"

	"gokernel/internal/dtype"
)

// jpegRatio is the most pixels that one byte can stand for: a block of 64 takes a bit at least.
const jpegRatio = 512

func readJPEG(f source) (Stored, error) {
	config, err := jpeg.DecodeConfig(f.reader())
	if err != nil {
		return Stored{}, jpegError(err)
	}
	if pixels := int64(config.Width) * int64(config.Height); pixels == 0 || pixels > f.size*jpegRatio {
		return Stored{}, fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold %d×%d pixels", f.size, config.Height, config.Width)
	}
	return Stored{dtype.Uint8, imageShape(config.Height, config.Width, jpegChannels(config)), func(dst []byte) error {
		return decodeJPEG(dst, f.reader())
	}}, nil
}

func jpegChannels(config image.Config) int {
	switch config.ColorModel {
	case color.GrayModel:
		return 1
	case color.CMYKModel:
		return 4
	}
	return 3
}

func jpegError(err error) error {
	if _, unsupported := errors.AsType[jpeg.UnsupportedError](err); unsupported {
		return fmt.Errorf("only 8-bit baseline and progressive JPEG is supported (%w); save it as TIFF or PNG", err)
	}
	if _, malformed := errors.AsType[jpeg.FormatError](err); malformed {
		// Package jpeg loses its place among the restart markers of a progressive image with subsampled colours.
		return fmt.Errorf("%w; if another program can read it, save it there as TIFF or PNG", damaged("the JPEG image", err))
	}
	return damaged("the JPEG image", err)
}

// decodeJPEG fills dst, which has the size that the image's header gives, with grey, RGB or CMYK.
func decodeJPEG(dst []byte, r io.Reader) error {
	// A progressive image keeps a 32-bit coefficient beside each sample.
	if err := checkRoom(7 * int64(len(dst))); err != nil {
		return err
	}
	decoded, err := jpeg.Decode(r)
	if err != nil {
		return jpegError(err)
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

// halvedAxes has the subsamplings that libjpeg interpolates, and by what they divide the width and height.
var halvedAxes = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2}, image.YCbCrSubsampleRatio440: {1, 2},
}

// convertYCbCr fills row with RGB. It interpolates the colours as libjpeg does, and so Pillow and MATLAB;
// package image repeats them, which is tens of levels off at an edge.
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

// neighbours gives the nearest and second nearest colour sample to pixel i of n, with one for each step pixels.
func neighbours(i, step, n int) (near, far int) {
	if step == 1 {
		return i, i
	}
	return i / 2, min(max(i/2+i%2*2-1, 0), (n-1)/2)
}
