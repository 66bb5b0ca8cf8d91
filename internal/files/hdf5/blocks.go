package hdf5

import (
	"iter"
	"slices"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/units"
)

const (
	// blockBytes is small enough for the processor's cache, and large enough to be worth a message.
	blockBytes = 2 * units.MiB
	// smallestBlock is for sharing a compressed frame between processes.
	smallestBlock = 256 * units.KiB
	// blockChunks bounds the library's bookkeeping, which is kilobytes for each chunk.
	blockChunks = 1024
	// cacheLine is in bytes.
	cacheLine = 64
)

// A cutter divides a part of a dataset into blocks, so that no chunk is decoded twice.
type cutter struct {
	size                 int   // of an element
	limit                int   // of a block, unless one chunk has more
	chunk                []int // nil if there are none
	filtered, transposed bool
}

func elementsIn(part []format.Span) int {
	n := 1
	for _, span := range part {
		n *= span.Count
	}
	return n
}

func (c cutter) chunkBytes() int {
	n := c.size
	for _, length := range c.chunk {
		n *= length
	}
	return n
}

// largest bounds the size of a part's blocks. It is a multiple of any element's size.
func (c cutter) largest(part []format.Span) int {
	if !c.filtered {
		return blockBytes
	}
	n := c.size
	for axis, length := range c.chunk {
		n *= min(length, part[axis].Count)
	}
	return max(blockBytes, (n+cacheLine-1)/cacheLine*cacheLine)
}

// splitsChunks reports whether a part leaves out some of a chunk that it touches.
func (c cutter) splitsChunks(part []format.Span, shape []int) bool {
	for axis, length := range c.chunk {
		span := part[axis]
		end := span.Start + span.Count
		if length > 1 && (span.Step > 1 || span.Start%length != 0 || end%length != 0 && end != shape[axis]) {
			return true
		}
	}
	return false
}

func (c cutter) blocks(part []format.Span) iter.Seq[[]format.Span] {
	return func(yield func([]format.Span) bool) { c.halve(part, yield) }
}

func (c cutter) halve(part []format.Span, yield func([]format.Span) bool) bool {
	if elementsIn(part)*c.size <= c.limit && worker.ChunksIn(part, c.chunk) <= blockChunks {
		return yield(part)
	}
	axis, count := c.cut(part, c.chunk)
	if count == 0 && !c.filtered {
		axis, count = c.cut(part, slices.Repeat([]int{1}, len(part)))
	}
	if count == 0 {
		return yield(part)
	}
	span, before, after := part[axis], slices.Clone(part), slices.Clone(part)
	before[axis].Count = count
	after[axis] = format.Span{Start: span.Start + count*span.Step, Count: span.Count - count, Step: span.Step}
	return c.halve(before, yield) && c.halve(after, yield)
}

// cut finds a line of a grid near the middle of an axis, and the number of indices before it, or 0 if there is none.
// It prefers the outermost axis. But that is the innermost of a transposed result, where a block should fill several cache lines.
func (c cutter) cut(part []format.Span, grid []int) (axis, count int) {
	for i := range grid {
		axis = i
		if c.transposed && part[0].Count <= max(32, cacheLine/c.size) {
			axis = (i + 1) % len(grid)
		}
		span, length := part[axis], grid[axis]
		first, last := span.Start/length, (span.Start+(span.Count-1)*span.Step)/length
		if first < last {
			line := (first + last + 1) / 2 * length
			return axis, (line - span.Start + span.Step - 1) / span.Step
		}
	}
	return 0, 0
}
