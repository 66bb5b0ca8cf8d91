package tiff

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A block is a strip or a tile, which is compressed on its own.
type block struct {
	offset, size int64 // both are 0 for a tile that is left out
	x, y, plane  int
	rows         int // within the image
}

func (b block) String() string { return fmt.Sprint("the strip or tile at offset ", b.offset) }

// maxOverhang is how far past the image a block may reach, in pixels. It bounds the work that a small image can ask for.
const maxOverhang = 1 << 13

func (p *page) parseBlocks(d *directory) {
	offsets, sizes := d.numbers(tagStripOffsets), d.numbers(tagStripByteCounts)
	blockHeight := min(d.number(tagRowsPerStrip, p.height), p.height+maxOverhang)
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
	p.blockHeight = blockHeight
	if p.blockWidth == 0 || blockHeight == 0 || p.blockWidth > p.width+maxOverhang || blockHeight > p.height+maxOverhang {
		d.fail("the file is corrupt: its TIFF strips or tiles are %d×%d", blockHeight, p.blockWidth)
		return
	}

	across, down, planes := raw.CeilDiv(p.width, p.blockWidth), raw.CeilDiv(p.height, blockHeight), p.samples/p.blockSamples
	count := across * down * planes
	if len(offsets) < count || len(sizes) < count {
		d.fail("the file is corrupt: a %d×%d TIFF image needs %d strips or tiles, but %d are listed",
			p.height, p.width, count, min(len(offsets), len(sizes)))
		return
	}
	for i := 0; i < count && d.err == nil; i++ {
		b := block{offset: offsets[i], size: sizes[i], x: i % across * p.blockWidth, y: i / across % down * blockHeight, plane: i / across / down}
		b.rows = min(blockHeight, p.height-b.y)
		if b.offset == 0 && b.size == 0 && d.has(tagTileWidth) { // a strip like that is more likely a write that never ended
			p.blocks, p.sparse = append(p.blocks, b), true
		} else {
			d.err = p.addBlock(b, d.file.Source)
		}
	}
	if p.sparse && d.has(tagNoData) {
		p.parseFiller(d)
	}
}

// parseFiller reads the value that GDAL has in place of zero.
func (p *page) parseFiller(d *directory) {
	text := strings.Trim(d.text(tagNoData), "\x00 ")
	number, notNumber := strconv.ParseFloat(text, 64)
	whole, notWhole := strconv.ParseInt(text, 10, 64)
	switch kind := p.element.Kind; {
	case kind == 'f' && p.bits == 64 && notNumber == nil:
		le.PutUint64(p.filler[:], math.Float64bits(number))
	case kind == 'f' && p.bits == 32 && notNumber == nil:
		le.PutUint32(p.filler[:], math.Float32bits(float32(number)))
	case kind == 'i' && notWhole == nil && (whole>>(p.bits-1) == 0 || whole>>(p.bits-1) == -1), kind == 'u' && notWhole == nil && whole>>p.bits == 0:
		le.PutUint64(p.filler[:], uint64(whole))
	case notNumber != nil || number != 0:
		d.fail("the value %.40q for missing TIFF tiles is not supported for these %d-bit samples", text, p.bits)
	}
}

// addBlock accepts a block that lies within the file, and is long enough to expand to its rows.
func (p *page) addBlock(b block, f format.Source) error {
	if _, err := f.Section("a TIFF strip or tile", b.offset, b.size); err != nil {
		return err
	}
	ratio := compressions[p.compression].maxRatio
	if b.rows > int(b.size)*ratio/p.rowSize() {
		return fmt.Errorf("the file is truncated or corrupt: a TIFF strip or tile of %d bytes cannot hold %d×%d pixels", b.size, b.rows, p.blockWidth)
	}
	p.blocks = append(p.blocks, b)
	p.minStored += int64(raw.CeilDiv(b.rows*p.rowSize(), ratio))
	return nil
}
