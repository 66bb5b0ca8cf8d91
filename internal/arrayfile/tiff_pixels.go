package arrayfile

import (
	"bufio"
	"fmt"
	"io"
)

// A pageDecoder turns blocks into pixels a row at a time, so it needs little memory of its own.
type pageDecoder struct {
	*page
	dst                         []byte
	stored, unpacked, converted []byte // a row of a block, at each stage
}

// decode fills dst with the page's pixels, or with a follower's, which lie shift bytes further on.
func (p *page) decode(dst []byte, f source, shift int64) error {
	d := pageDecoder{
		page: p, dst: dst,
		stored:    make([]byte, p.rowSize()),
		unpacked:  make([]byte, p.blockWidth*p.blockSamples*p.element.size),
		converted: make([]byte, p.width*p.channels*p.convert.to.Size()),
	}
	buffered := bufio.NewReaderSize(nil, int(min(p.blocks[0].size, 1<<16)))
	for _, b := range p.blocks {
		b.offset += shift
		buffered.Reset(io.NewSectionReader(f, b.offset, b.size))
		if err := d.decodeBlock(b, buffered); err != nil {
			return err
		}
	}
	return nil
}

func (d *pageDecoder) decodeBlock(b block, stored *bufio.Reader) error {
	damaged := func(err error) error {
		return fmt.Errorf("the strip or tile at offset %d is truncated or corrupt: %w", b.offset, err)
	}
	c := compressions[d.compression]
	r, err := c.open(stored)
	if err != nil {
		return damaged(err)
	}
	for y := b.y; y < b.y+b.rows; y++ {
		if _, err := io.ReadFull(r, d.stored); err != nil {
			return damaged(err)
		}
		if err := d.place(d.elements(), b.x, y, b.plane); err != nil {
			return err
		}
	}
	if c.checksummed {
		if _, err := io.Copy(io.Discard, r); err != nil {
			return damaged(err)
		}
	}
	return nil
}

// elements returns the stored row as little-endian elements.
func (d *pageDecoder) elements() []byte {
	size := d.element.size
	if d.packed() {
		unpackBits(d.unpacked, size, d.stored, d.bits)
		return d.unpacked
	}
	if d.predictor == floatPredictor {
		accumulate(d.stored, 1, d.blockSamples)
		interleaveBytes(d.unpacked, d.stored, size)
		return d.unpacked
	}
	if d.bigEndian {
		d.element.swapBytes(d.stored)
	}
	if d.predictor == horizontalPredictor {
		accumulate(d.stored, size, d.blockSamples)
	}
	return d.stored
}

// place converts a row of a block, less any overhang, and puts it in the image.
func (d *pageDecoder) place(row []byte, x, y, plane int) error {
	pixels, size := min(d.blockWidth, d.width-x), d.convert.to.Size()
	row = row[:pixels*d.blockSamples*d.element.size]
	dst := d.dst[((y*d.width+x)*d.channels+plane)*size:]
	if d.blockSamples == d.samples {
		return d.convert.apply(dst, row)
	}
	err := d.convert.apply(d.converted, row)
	for i := range pixels {
		copy(dst[i*d.channels*size:], d.converted[i*size:][:size])
	}
	return err
}

// unpackBits fills dst with integers of one or two bytes from a stream of bits, highest first.
func unpackBits(dst []byte, size int, src []byte, bits int) {
	var window uint32
	for have := 0; len(dst) > 0; dst = dst[size:] {
		for ; have < bits; have += 8 {
			window, src = window<<8|uint32(src[0]), src[1:]
		}
		have -= bits
		value := window >> have & (1<<bits - 1)
		for i := range size {
			dst[i] = byte(value >> (8 * i))
		}
	}
}

// accumulate undoes differencing: it adds to each little-endian integer the one distance before it.
func accumulate(row []byte, size, distance int) {
	back := size * distance
	for start := back; start < len(row); start += size {
		sum := 0
		for i := start; i < start+size; i++ {
			sum = sum>>8 + int(row[i]) + int(row[i-back])
			row[i] = byte(sum)
		}
	}
}

// interleaveBytes rebuilds little-endian numbers from a row that has all their highest bytes,
// then all their next bytes, and so on.
func interleaveBytes(dst, src []byte, size int) {
	count := len(src) / size
	for rank := range size {
		for i, b := range src[rank*count:][:count] {
			dst[i*size+size-1-rank] = b
		}
	}
}
