// Package bmp reads BMP files.
package bmp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"

	"golang.org/x/image/bmp"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

var le = binary.LittleEndian

// Format implements [format.Format].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "BMP" }

// Match also looks at the header's small size, since a table's first word can start with BM too.
func (Format) Match(head []byte) format.Match {
	if len(head) >= 18 && le.Uint32(head[14:]) < 256 {
		return format.MatchMagic(head, "BM")
	}
	return format.NoMatch
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) { return format.Single(f, describe), nil }

func describe(f format.Source) (format.Stored, error) {
	const bitFields = 3 // a compression, which the decoder takes only with a mask for alpha
	head, err := f.Bytes("the BMP header", 0, 34)
	if err != nil {
		return format.Stored{}, err
	}
	start, bits, compression := int64(le.Uint32(head[10:])), int64(le.Uint16(head[28:])), le.Uint32(head[30:])
	config, err := bmp.DecodeConfig(f.Reader())
	if errors.Is(err, bmp.ErrUnsupported) {
		return format.Stored{}, fmt.Errorf("this kind of BMP (%d bits a pixel, compression %d) is not supported; save it as PNG or TIFF", bits, compression)
	}
	if err != nil {
		return format.Stored{}, format.DecodeError("the BMP header", err)
	}
	height, width := int64(config.Height), int64(config.Width)
	if rowSize := (width*bits + 31) / 32 * 4; height > 0 && rowSize > (f.Size-start)/height {
		return format.Stored{}, fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold %d×%d pixels", f.Size, height, width)
	}

	t, channels := dtype.Uint8, 3
	palette, _ := config.ColorModel.(color.Palette)
	switch {
	case len(palette) == 2 && palette[0] == grey(0) && palette[1] == grey(255):
		t, channels = dtype.Bool, 1
	case isRamp(palette):
		channels = 1
	case bits == 32 && compression == bitFields:
		channels = 4
	}
	shape := format.ImageShape(config.Height, config.Width, channels)
	return format.Stored{DType: t, Shape: shape, Axes: format.ImageAxes(channels), Decode: func(dst []byte) error {
		if err := format.CheckMemory(4 * height * width); err != nil {
			return err
		}
		decoded, err := bmp.Decode(bufio.NewReaderSize(f.Reader(), 1<<16))
		if err == nil {
			copyChannels(dst, decoded, channels)
		}
		return format.DecodeError("the BMP image", err)
	}}, nil
}

func grey(level byte) color.Color { return color.RGBA{level, level, level, 255} }

// isRamp reports whether each index is its own grey. BMP has no other way to store a grey image.
func isRamp(palette color.Palette) bool {
	for i, c := range palette {
		if c != grey(byte(i)) {
			return false
		}
	}
	return len(palette) > 0
}

// copyChannels relies on the decoder leaving no gaps between rows.
func copyChannels(dst []byte, m image.Image, channels int) {
	var pixels []byte
	switch m := m.(type) {
	case *image.Paletted:
		if channels == 1 {
			copy(dst, m.Pix)
			return
		}
		for i, index := range m.Pix {
			c := m.Palette[index].(color.RGBA)
			dst[3*i], dst[3*i+1], dst[3*i+2] = c.R, c.G, c.B
		}
	case *image.RGBA:
		pixels = m.Pix
	case *image.NRGBA:
		pixels = m.Pix
	}
	for i := range len(pixels) / 4 {
		copy(dst[i*channels:], pixels[4*i:][:channels])
	}
}
