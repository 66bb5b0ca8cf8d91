package tiff

import (
	"fmt"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A block is a strip or a tile, which is compressed on its own.
type block struct {
	offset, size int64
	x, y, plane  int
	rows         int // within the image
}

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
		d.err = p.addBlock(b, d.file.Source)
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
