package tiff

import (
	"bufio"
	"fmt"
	"io"
	"math/bits"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A pageDecoder turns blocks into pixels a row at a time, so it needs little memory of its own.
type pageDecoder struct {
	file          format.Source
	buffered      *bufio.Reader
	decompressors map[int]decompressor

	*page
	dst                         []byte
	stored, unpacked, converted []byte // a row of a block, at each stage
}

func newPageDecoder(f format.Source) *pageDecoder {
	return &pageDecoder{file: f, buffered: bufio.NewReaderSize(nil, 1<<16), decompressors: map[int]decompressor{}}
}

// decode fills dst with a page's pixels. For an unlisted page, p is the first page and shift the distance from it in bytes.
func (d *pageDecoder) decode(dst []byte, p *page, shift int64) error {
	resized := func(b []byte, n int) []byte {
		if cap(b) < n {
			return raw.Aligned(n)
		}
		return b[:n]
	}
	d.page, d.dst = p, dst
	d.stored = resized(d.stored, p.rowSize())
	d.unpacked = resized(d.unpacked, p.blockWidth*p.blockSamples*p.element.Size)
	d.converted = resized(d.converted, p.width*p.channels*p.convert.To.Size())
	if d.decompressors[p.compression] == nil {
		d.decompressors[p.compression] = compressions[p.compression].start()
	}
	for _, b := range p.blocks {
		b.offset += shift
		if err := d.decodeBlock(b); err != nil {
			return err
		}
	}
	return nil
}

func (d *pageDecoder) decodeBlock(b block) error {
	what := fmt.Sprint("the strip or tile at offset ", b.offset)
	var stored io.Reader = io.NewSectionReader(d.file, b.offset, b.size)
	if d.reversedBits && d.compression != jpegCompression {
		stored = bitReverser{stored}
	}
	d.buffered.Reset(stored)
	r, err := d.decompressors[d.compression](d.buffered, d.page, b.rows)
	if err != nil {
		return format.DecodeError(what, err)
	}
	for y := b.y; y < b.y+b.rows; y++ {
		if err := format.ReadFull(r, what, d.stored); err != nil {
			return err
		}
		if err := d.storeRow(d.unpack(), b.x, y, b.plane); err != nil {
			return err
		}
	}
	if compressions[d.compression].checksummed {
		return format.Drain(r, what, int64(d.blockHeight-b.rows)*int64(d.rowSize()))
	}
	return nil
}

type bitReverser struct{ io.Reader }

func (r bitReverser) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	for i := range n {
		b[i] = bits.Reverse8(b[i])
	}
	return n, err
}

// unpack returns the stored row as little-endian elements.
func (d *pageDecoder) unpack() []byte {
	size := d.element.Size
	if d.packed() {
		unpackBits(d.unpacked, size, d.stored, d.bits)
		return d.unpacked
	}
	if d.predictor == floatPredictor {
		undoDifferencing(d.stored, 1, d.blockSamples)
		interleaveBytes(d.unpacked, d.stored, size)
		return d.unpacked
	}
	if d.bigEndian {
		d.element.SwapBytes(d.stored)
	}
	if d.predictor == horizontalPredictor {
		undoDifferencing(d.stored, size, d.blockSamples)
	}
	return d.stored
}

// storeRow converts a row of a block, less any overhang, and puts it in the image.
func (d *pageDecoder) storeRow(row []byte, x, y, plane int) error {
	pixels, size := min(d.blockWidth, d.width-x), d.convert.To.Size()
	row = row[:pixels*d.blockSamples*d.element.Size]
	dst := d.dst[((y*d.width+x)*d.channels+plane)*size:]
	if d.blockSamples == d.samples {
		return d.convert.Apply(dst, row)
	}
	err := d.convert.Apply(d.converted, row)
	for i := range pixels {
		copy(dst[i*d.channels*size:], d.converted[i*size:][:size])
	}
	return err
}
