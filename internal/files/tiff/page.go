package tiff

import (
	"fmt"
	"math"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A page is one image of a TIFF file: what its pixels are, and where.
type page struct {
	width, height int
	samples       int         // in a pixel
	bits          int         // in a sample
	element       raw.Element // a sample, once it is unpacked to whole bytes
	bigEndian     bool
	channels      int            // in a pixel of the result: 3 with a palette, and otherwise the same as samples
	convert       raw.Conversion // from samples to channels
	photometric   int
	compression   int
	reversedBits  bool // in each stored byte
	jpegTables    []byte
	predictor     int

	blockWidth   int // a tile is this wide even where it overhangs the image
	blockHeight  int
	blockSamples int // in a pixel of a block: all of them, or one where each has its own plane
	blocks       []block
	minStored    int64 // the fewest bytes of file that could hold the blocks
	sparse       bool
	filler       [16]byte // the little-endian element that a sparse page has where it has no tile
}

// parsePage ignores a palette if the values are counts.
func parsePage(d *directory, counts bool) (*page, error) {
	p := &page{
		width:        d.number(tagWidth, 0),
		height:       d.number(tagHeight, 0),
		samples:      d.number(tagSamplesPerPixel, 1),
		bits:         d.number(tagBitsPerSample, 1),
		bigEndian:    d.file.bigEndian,
		compression:  d.number(tagCompression, uncompressed),
		photometric:  d.number(tagPhotometric, blackIsZero),
		reversedBits: d.number(tagFillOrder, 1) == lowestBitFirst,
		predictor:    d.number(tagPredictor, noPredictor),
	}
	// Nobody picks among more than 256 colours, so a longer table is a measurement's colour scale.
	if p.photometric == paletted && (counts || p.bits > 8) {
		p.photometric = blackIsZero
	}
	for _, step := range []func(*directory){p.checkSize, p.parseSamples, p.parseColours, p.checkEncoding, p.parseBlocks} {
		step(d)
		if d.err != nil {
			return nil, d.err
		}
	}
	return p, nil
}

func (p *page) shape() []int { return format.ImageShape(p.height, p.width, p.channels) }

// planar reports whether each colour has blocks of its own.
func (p *page) planar() bool { return p.blockSamples != p.samples }

// blockChannels is the number of channels that a block gives.
func (p *page) blockChannels() int { return p.channels * p.blockSamples / p.samples }

// packed reports whether samples can straddle bytes.
func (p *page) packed() bool { return p.bits%8 != 0 }

// rowSize is the number of bytes in a row of a block, once it is decompressed.
func (p *page) rowSize() int { return raw.CeilDiv(p.blockWidth*p.blockSamples*p.bits, 8) }

// workSize is about the memory that a pageDecoder needs for its rows.
func (p *page) workSize() int { return 3 * p.blockWidth * p.channels * p.convert.To.Size() }

func (p *page) checkSize(d *directory) {
	if size, err := format.ByteSize(1, []int{p.height, p.width, p.samples}); err != nil || size == 0 || p.samples > math.MaxUint16 {
		d.fail("the TIFF image has the impossible size %d×%d×%d", p.height, p.width, p.samples)
	}
	depth := d.number(tagImageDepth, 1)
	if depth != 1 {
		d.fail("TIFF volumes (image depth %d) are not supported; save the planes as pages", depth)
	}
}

func (p *page) parseSamples(d *directory) {
	sampleFormat := d.number(tagSampleFormat, 1)
	p.element = raw.Element{Kind: sampleKinds[sampleFormat], Size: raw.CeilDiv(p.bits, 8)}
	convert, ok := raw.Conversions[p.element]
	if !ok || p.packed() && (p.element.Kind != 'u' || p.bits > 16) {
		d.fail("TIFF samples of %d bits in sample format %d are not supported", p.bits, sampleFormat)
	}
	p.channels, p.convert = p.samples, convert
}

func (p *page) checkEncoding(d *directory) {
	c := compressions[p.compression]
	if c.start == nil {
		name := fmt.Sprint(p.compression)
		if c.name != "" {
			name = c.name
		}
		d.fail("TIFF compression %s is not supported; save it with none, LZW, Deflate or PackBits", name)
	}
	switch {
	case p.predictor == noPredictor:
	case p.predictor == horizontalPredictor && !p.packed() && p.element.Kind != 'c':
	case p.predictor == floatPredictor && p.element.Kind == 'f':
	default:
		d.fail("TIFF predictor %d is not supported for these %d-bit samples", p.predictor, p.bits)
	}
	switch p.compression {
	case jpegCompression:
		p.jpegTables, _ = d.raw(tagJPEGTables)
		if p.bits != 8 || p.samples != 1 && p.samples != 3 {
			d.fail("TIFF compression JPEG is supported only for 8-bit grey and RGB; save it with LZW or Deflate")
		}
	case faxGroup3, faxGroup4:
		if p.bits*p.samples != 1 || p.compression == faxGroup3 && d.number(tagFaxOptions, 0) != 0 {
			d.fail("this variant of TIFF compression CCITT is not supported; save it with Group 4, LZW or Deflate")
		}
	}
}
