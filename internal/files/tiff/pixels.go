package tiff

import (
	"bufio"
	"io"
	"math/bits"
	"slices"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A pageDecoder turns blocks into pixels a row at a time, so it needs little memory of its own.
type pageDecoder struct {
	window        window
	workers       int // how many decoders there are
	buffered      *bufio.Reader
	decompressors map[int]decompressor

	*page
	file                        format.Source
	dst                         []byte
	stored, unpacked, converted []byte // a row of a block, at each stage
	y, x, channel               share  // of the block
}

func newPageDecoder(w window, workers int) *pageDecoder {
	return &pageDecoder{window: w, workers: workers, buffered: bufio.NewReaderSize(nil, 1<<16), decompressors: map[int]decompressor{}}
}

// decode fills dst with a page's window. For an unlisted page, p is the first page and shift the distance from it in bytes.
func (d *pageDecoder) decode(dst []byte, f format.Source, p *page, shift int64) error {
	if d.page == nil || p.workSize() > d.workSize() {
		if err := format.CheckMemory(int64(d.workers) * int64(p.workSize())); err != nil {
			return err
		}
	}
	resized := func(b []byte, n int) []byte {
		if cap(b) < n {
			return raw.Aligned(n)
		}
		return b[:n]
	}
	d.page, d.file, d.dst = p, f, dst
	d.stored = resized(d.stored, p.rowSize())
	d.unpacked = resized(d.unpacked, p.blockWidth*p.blockSamples*p.element.Size)
	d.converted = resized(d.converted, p.width*p.channels*p.convert.To.Size())
	if d.decompressors[p.compression] == nil {
		d.decompressors[p.compression] = compressions[p.compression].start()
	}
	for _, b := range p.blocks {
		d.y, d.x, d.channel = d.window.y.within(b.y, b.rows), d.window.x.within(b.x, p.blockWidth), d.window.channel.within(b.plane, p.blockChannels())
		if d.y.Count == 0 || d.x.Count == 0 || d.channel.Count == 0 {
			continue
		}
		b.offset += shift
		decode := d.decodeBlock
		if b.size == 0 {
			decode = d.fillBlock
		} else if p.compression == uncompressed {
			decode = d.readRows
		}
		if err := decode(b); err != nil {
			return err
		}
	}
	return nil
}

// open gives a block's rows, from the stored bytes at an offset.
func (d *pageDecoder) open(b block, offset, size int64) (io.Reader, error) {
	var stored io.Reader = io.NewSectionReader(d.file, b.offset+offset, size)
	if d.reversedBits && d.compression != jpegCompression {
		stored = bitReverser{stored}
	}
	d.buffered.Reset(stored)
	return d.decompressors[d.compression](d.buffered, d.page, b.rows)
}

// decodeBlock goes through all rows, wanted or not, to reach the checksum.
func (d *pageDecoder) decodeBlock(b block) error {
	what := b.String()
	r, err := d.open(b, 0, b.size)
	if err != nil {
		return format.DecodeError(what, err)
	}
	for y, wanted := 0, 0; y < b.rows; y++ {
		if err := format.ReadFull(r, what, d.stored); err != nil {
			return err
		}
		if wanted < d.y.Count && y == d.y.Start+wanted*d.y.Step {
			if err := d.storeRow(d.unpack(), wanted); err != nil {
				return err
			}
			wanted++
		}
	}
	if compressions[d.compression].checksummed {
		return format.Drain(r, what, int64(d.blockHeight-b.rows)*int64(d.rowSize()))
	}
	return nil
}

// readRows reads only the wanted rows of a block that is not compressed.
func (d *pageDecoder) readRows(b block) error {
	what, size, together := b.String(), int64(d.rowSize()), 1
	if d.y.Step == 1 {
		together = d.y.Count
	}
	for first := 0; first < d.y.Count; first += together {
		r, err := d.open(b, int64(d.y.Start+first*d.y.Step)*size, int64(together)*size)
		for i := 0; i < together && err == nil; i++ {
			if err = format.ReadFull(r, what, d.stored); err == nil {
				err = d.storeRow(d.unpack(), first+i)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fillBlock stands in for a tile that a sparse file leaves out.
func (d *pageDecoder) fillBlock(block) error {
	for element := range slices.Chunk(d.unpacked, d.element.Size) {
		copy(element, d.filler[:])
	}
	d.file.Poll()
	for i := range d.y.Count {
		if err := d.storeRow(d.unpacked, i); err != nil {
			return err
		}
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

// storeRow converts what is wanted of a block's ith wanted row, and puts it in the result.
func (d *pageDecoder) storeRow(row []byte, i int) error {
	x, channel, size := d.x, d.channel, d.convert.To.Size()
	pixelSize, channels := d.blockSamples*d.element.Size, d.blockChannels()
	row = row[x.Start*pixelSize:][:x.extent()*pixelSize]
	dst := d.dst[(d.y.offset+i*d.y.stride+x.offset+channel.offset)*size:]
	if x.Step == 1 && x.stride == channels && channel.Count == channels && (channels == 1 || channel.stride == 1) {
		return d.convert.Apply(dst, row)
	}
	err := d.convert.Apply(d.converted, row)
	for k := range channel.Count {
		raw.CopyElements(dst[k*channel.stride*size:], x.stride, d.converted[(channel.Start+k*channel.Step)*size:], x.Step*channels, x.Count, size)
	}
	return err
}
