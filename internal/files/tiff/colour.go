package tiff

import (
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/files/raw"
)

func (p *page) parseColours(d *directory) {
	switch {
	case p.photometric == paletted:
		p.parsePalette(d)
	case p.photometric == whiteIsZero && p.bits == 1:
		p.convert = raw.Conversion{To: dtype.Bool, Apply: invertBits}
	case p.photometric == yCbCr:
		if p.compression != jpegCompression || d.number(tagPlanar, 1) == separatePlanes { // JPEG's decoder gives RGB
			p.checkEncoding(d)
			d.fail("TIFF images in YCbCr are supported only with JPEG compression; save it as RGB")
		}
	case !slices.Contains([]int{whiteIsZero, blackIsZero, rgb, separated, bayerMosaic, linearRaw}, p.photometric):
		d.fail("TIFF photometric interpretation %d is not supported; save it as grey or RGB", p.photometric)
	case p.bits == 1:
		p.convert = raw.Conversion{To: dtype.Bool, Apply: raw.Unchanged}
	}
}

func invertBits(dst, src []byte) error {
	for i, bit := range src {
		dst[i] = bit ^ 1
	}
	return nil
}

func (p *page) parsePalette(d *directory) {
	levels := d.numbers(tagColorMap) // all the reds, then the greens, then the blues
	if p.samples != 1 || p.element.Kind != 'u' || len(levels) != 3<<p.bits {
		d.fail("a TIFF palette of %d levels for pixels of %d×%d bits is not supported", len(levels), p.samples, p.bits)
		return
	}
	// Levels should have 16 bits, but some programs write 8.
	shift := 8
	if slices.Max(levels) < 256 {
		shift = 0
	}
	colours := make([][3]byte, 1<<p.bits)
	for i, level := range levels {
		colours[i%len(colours)][i/len(colours)] = byte(level >> shift)
	}
	p.channels, p.convert = 3, raw.Conversion{To: dtype.Uint8, Apply: func(dst, src []byte) error {
		for i, index := range src {
			copy(dst[3*i:], colours[index][:])
		}
		return nil
	}}
}
