package arrayfile

import (
	"fmt"
	"math"
	"slices"

	"gokernel/internal/dtype"
)

// A page is one image of a TIFF file: what its pixels are, and where.
type page struct {
	width, height int
	samples       int     // in a pixel
	bits          int     // in a sample
	element       element // a sample, once it is unpacked to whole bytes
	bigEndian     bool
	channels      int        // in a pixel of the result, which a palette makes more than samples
	convert       conversion // from samples to channels
	compression   int
	predictor     int

	blockWidth   int // a tile is this wide even where it overhangs the image
	blockSamples int // in a pixel of a block: all of them, or one where each has its own plane
	blocks       []block
	leastRoom    int64 // the fewest bytes of file that could hold the blocks
	followers    int   // pages stored straight after this one, without directories
}

// A block is a strip or a tile, which is compressed on its own.
type block struct {
	offset, size int64
	x, y, plane  int
	rows         int // within the image
}

func parsePage(d *directory) (*page, error) {
	p := &page{
		width:       d.number(tagWidth, 0),
		height:      d.number(tagHeight, 0),
		samples:     d.number(tagSamplesPerPixel, 1),
		bits:        d.number(tagBitsPerSample, 1),
		bigEndian:   d.file.bigEndian,
		compression: d.number(tagCompression, uncompressed),
		predictor:   d.number(tagPredictor, noPredictor),
	}
	for _, step := range []func(*directory){p.checkSize, p.parseSamples, p.parseColours, p.checkEncoding, p.parseBlocks} {
		if step(d); d.err != nil {
			return nil, d.err
		}
	}
	return p, nil
}

func (p *page) shape() []int {
	if p.channels == 1 {
		return []int{p.height, p.width}
	}
	return []int{p.height, p.width, p.channels}
}

// packed reports whether samples can straddle bytes.
func (p *page) packed() bool { return p.bits%8 != 0 }

// rowSize is the number of bytes in a row of a block, once it is decompressed.
func (p *page) rowSize() int { return ceilDiv(p.blockWidth*p.blockSamples*p.bits, 8) }

func (p *page) checkSize(d *directory) {
	if size, err := byteSize(1, []int{p.height, p.width, p.samples}); err != nil || size == 0 || p.samples > math.MaxUint16 {
		d.fail("the TIFF image has the impossible size %d×%d×%d", p.height, p.width, p.samples)
	}
	if depth := d.number(tagImageDepth, 1); depth != 1 {
		d.fail("TIFF volumes (image depth %d) are not supported; save the planes as pages", depth)
	}
}

func (p *page) parseSamples(d *directory) {
	format := d.number(tagSampleFormat, 1)
	p.element = element{sampleKinds[format], ceilDiv(p.bits, 8)}
	convert, ok := conversions[p.element]
	if !ok || p.packed() && (p.element.kind != 'u' || p.bits > 16) {
		d.fail("TIFF samples of %d bits in sample format %d are not supported", p.bits, format)
	}
	p.channels, p.convert = p.samples, convert
}

func (p *page) parseColours(d *directory) {
	photometric := d.number(tagPhotometric, blackIsZero)
	switch {
	case photometric == paletted:
		p.parsePalette(d)
	case photometric == whiteIsZero && p.bits == 1:
		p.convert = conversion{dtype.Bool, invertBits}
	case photometric == yCbCr:
		p.checkEncoding(d) // most are JPEG, which is the more useful thing to say
		d.fail("TIFF images in YCbCr are not supported; save it as RGB")
	case !slices.Contains([]int{whiteIsZero, blackIsZero, rgb, inks, bayerMosaic, linearRaw}, photometric):
		d.fail("TIFF photometric interpretation %d is not supported; save it as grey or RGB", photometric)
	case p.bits == 1:
		p.convert = conversion{dtype.Bool, unchanged}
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
	if p.samples != 1 || p.element.kind != 'u' || p.bits > 16 || len(levels) != 3<<p.bits {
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
	size := p.element.size
	p.channels, p.convert = 3, conversion{dtype.Uint8, func(dst, src []byte) error {
		for i := range len(src) / size {
			index := int(src[i*size])
			if size == 2 {
				index = int(le.Uint16(src[2*i:]))
			}
			copy(dst[3*i:], colours[index][:])
		}
		return nil
	}}
}

func (p *page) checkEncoding(d *directory) {
	if c := compressions[p.compression]; c.open == nil {
		name := fmt.Sprint(p.compression)
		if c.name != "" {
			name = c.name
		}
		d.fail("TIFF compression %s is not supported; save it with none, LZW, Deflate or PackBits", name)
	}
	switch {
	case p.predictor == noPredictor:
	case p.predictor == horizontalPredictor && !p.packed() && p.element.kind != 'c':
	case p.predictor == floatPredictor && p.element.kind == 'f':
	default:
		d.fail("TIFF predictor %d is not supported for these %d-bit samples", p.predictor, p.bits)
	}
	if d.number(tagFillOrder, 1) != 1 {
		d.fail("TIFF files with reversed bits (fill order 2) are not supported")
	}
}

func (p *page) parseBlocks(d *directory) {
	offsets, sizes := d.numbers(tagStripOffsets), d.numbers(tagStripByteCounts)
	blockHeight := d.number(tagRowsPerStrip, p.height)
	p.blockWidth, p.blockSamples = p.width, p.samples
	if d.has(tagTileWidth) {
		p.blockWidth, blockHeight = d.number(tagTileWidth, 0), d.number(tagTileHeight, 0)
	}
	if d.has(tagTileOffsets) {
		offsets, sizes = d.numbers(tagTileOffsets), d.numbers(tagTileByteCounts)
	}
	if d.number(tagPlanar, 1) == separatePlanes {
		p.blockSamples = 1
	}
	if p.blockWidth == 0 || blockHeight == 0 {
		d.fail("the file is corrupt: its TIFF strips or tiles are %d×%d", blockHeight, p.blockWidth)
		return
	}

	across, down, planes := ceilDiv(p.width, p.blockWidth), ceilDiv(p.height, blockHeight), p.samples/p.blockSamples
	count := across * down * planes
	if len(offsets) < count || len(sizes) < count {
		d.fail("the file is corrupt: a %d×%d TIFF image needs %d strips or tiles, but %d are listed",
			p.height, p.width, count, min(len(offsets), len(sizes)))
		return
	}
	for i := 0; i < count && d.err == nil; i++ {
		b := block{offset: offsets[i], size: sizes[i], x: i % across * p.blockWidth, y: i / across % down * blockHeight, plane: i / across / down}
		b.rows = min(blockHeight, p.height-b.y)
		d.err = p.addBlock(b, d.file.source)
	}
}

// addBlock accepts a block that lies within the file, and is long enough to expand to its rows.
func (p *page) addBlock(b block, f source) error {
	if _, err := f.section("a TIFF strip or tile", b.offset, b.size); err != nil {
		return err
	}
	ratio := compressions[p.compression].bestRatio
	if b.rows > int(b.size)*ratio/p.rowSize() {
		return fmt.Errorf("the file is truncated or corrupt: a TIFF strip or tile of %d bytes cannot hold %d×%d pixels", b.size, b.rows, p.blockWidth)
	}
	p.blocks = append(p.blocks, b)
	p.leastRoom += int64(ceilDiv(b.rows*p.rowSize(), ratio))
	return nil
}
