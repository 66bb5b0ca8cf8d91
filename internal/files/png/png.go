// Package png reads and writes PNG files.
package png

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

const magic = "\x89PNG\r\n\x1a\n"

// A PNG's colour type.
const (
	grey      = 0
	rgb       = 2
	paletted  = 3
	greyAlpha = 4
	rgba      = 6
)

// channelsOf says which of red, green, blue and alpha each colour type is loaded as.
var channelsOf = map[byte][]int{grey: {0}, rgb: {0, 1, 2}, paletted: {0, 1, 2}, greyAlpha: {0, 3}, rgba: {0, 1, 2, 3}}

var be = binary.BigEndian

// Format implements [format.Writer].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "PNG" }

// Match implements [format.Format].
func (Format) Match(head []byte) format.Match { return format.MatchMagic(head, magic) }

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) { return format.Single(f, describe), nil }

// describe leaves decoding to image/png, which widens the pixels to one of a few types.
// The header's depth and colour type say how to get the stored values back.
func describe(f format.Source) (format.Stored, error) {
	head, err := f.Bytes("the PNG header", 0, 33)
	if err != nil {
		return format.Stored{}, err
	}
	width, height, bits, kind := int(be.Uint32(head[16:])), int(be.Uint32(head[20:])), int(head[24]), head[25]
	channels := channelsOf[kind]
	if string(head[12:16]) != "IHDR" || channels == nil {
		return format.Stored{}, errors.New("the file is corrupt: its PNG header is malformed")
	}
	pixelBits, t, divisor := bits*len(channels), dtype.Uint8, byte(1)
	switch {
	case kind == paletted:
		pixelBits = bits
	case bits == 16:
		t = dtype.Uint16
	case bits == 1:
		t, divisor = dtype.Bool, 255
	case bits == 2 || bits == 4:
		divisor = 255 / (1<<bits - 1)
	}
	if float64(width)*float64(height)*float64(pixelBits)/8 > float64(f.Size)*format.DeflateRatio {
		return format.Stored{}, fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold %d×%d pixels", f.Size, height, width)
	}
	if _, err := png.DecodeConfig(f.Reader()); err != nil {
		return format.Stored{}, format.DecodeError("the PNG header", err)
	}
	return format.Stored{DType: t, Shape: format.ImageShape(height, width, len(channels)), Axes: format.ImageAxes(len(channels)), Decode: func(dst []byte) error {
		// Four channels at most, and as much again for the passes of an interlaced image.
		if err := format.CheckMemory(2 * 4 * int64(t.Size()) * int64(width) * int64(height)); err != nil {
			return err
		}
		decoded, err := png.Decode(f.Reader())
		if err != nil {
			return format.DecodeError("the PNG image", err)
		}
		copyChannels(dst, decoded, channels)
		for i := 0; divisor > 1 && i < len(dst); i++ {
			dst[i] /= divisor
		}
		return nil
	}}, nil
}

// copyChannels copies the given channels of m to dst. It relies on image/png leaving no gaps between rows.
func copyChannels(dst []byte, m image.Image, channels []int) {
	pick := func(pix []byte, size, perPixel int) {
		for pixel := 0; pixel < len(pix); pixel += size * perPixel {
			for _, c := range channels {
				sample := pix[pixel+c*size:]
				dst[0], dst[size-1] = sample[size-1], sample[0] // big-endian, if it has two bytes
				dst = dst[size:]
			}
		}
	}
	switch m := m.(type) {
	case *image.Gray:
		pick(m.Pix, 1, 1)
	case *image.Gray16:
		pick(m.Pix, 2, 1)
	case *image.RGBA: // opaque
		pick(m.Pix, 1, 4)
	case *image.RGBA64:
		pick(m.Pix, 2, 4)
	case *image.NRGBA:
		pick(m.Pix, 1, 4)
	case *image.NRGBA64:
		pick(m.Pix, 2, 4)
	case *image.Paletted:
		var colours [256][3]byte
		for i, c := range m.Palette {
			c := color.NRGBAModel.Convert(c).(color.NRGBA)
			colours[i] = [3]byte{c.R, c.G, c.B}
		}
		for i, index := range m.Pix {
			copy(dst[3*i:], colours[index][:])
		}
	}
}
