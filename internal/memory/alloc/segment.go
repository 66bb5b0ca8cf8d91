package alloc

import (
	"cmp"
	"slices"
)

// A segment is one mapping from the source: a slab of small blocks, or one large block.
type segment struct {
	address Address
	bytes   int64
	shared  bool
	gaps    []gap // in order, and never adjacent
	// refusals counts the requests that have been refused while it was cached.
	refusals int
	// opened orders the slabs as requests try them, and original is the one that an estimate's slab copies.
	opened   int64
	original *segment
}

type gap struct{ start, end int64 }

func newSegment(address Address, bytes int64) *segment {
	return &segment{address: address, bytes: bytes, gaps: []gap{{0, bytes}}}
}

func (s *segment) unused() bool { return len(s.gaps) == 1 && s.gaps[0] == gap{0, s.bytes} }

// take cuts a block from the first gap that is large enough.
func (s *segment) take(bytes int64) (Block, bool) {
	for i, g := range s.gaps {
		if g.end-g.start < bytes {
			continue
		}
		if s.gaps[i].start += bytes; s.gaps[i].start == g.end {
			s.gaps = slices.Delete(s.gaps, i, i+1)
		}
		return Block{Address: s.address + Address(g.start), Bytes: bytes, segment: s}, true
	}
	return Block{}, false
}

// give turns a block back into a gap, joined with its neighbours.
func (s *segment) give(block Block) {
	start := int64(block.Address - s.address)
	freed := gap{start, start + block.Bytes}
	first, _ := slices.BinarySearchFunc(s.gaps, start, func(g gap, start int64) int { return cmp.Compare(g.start, start) })
	last := first
	if first > 0 && s.gaps[first-1].end == freed.start {
		first--
		freed.start = s.gaps[first].start
	}
	if last < len(s.gaps) && s.gaps[last].start == freed.end {
		freed.end = s.gaps[last].end
		last++
	}
	s.gaps = slices.Replace(s.gaps, first, last, freed)
}

// Neighbours reports whether two blocks lie in one mapping, so that one copy can cover both.
func (b Block) Neighbours(other Block) bool { return b.segment == other.segment }
