package alloc

import (
	"cmp"
	"slices"
)

// CompareSlabs orders live blocks as their allocator tries their slabs. Large blocks come first, and are all equal.
func CompareSlabs(a, b Block) int { return cmp.Compare(a.slabOrder(), b.slabOrder()) }

func (b Block) slabOrder() int64 {
	if !b.segment.shared {
		return 0
	}
	return b.segment.opened
}

// AllocateLike returns a block that lies as another allocator's live block does, in a slab with the same
// neighbours. So an estimate inherits the gaps between small tensors. Ask in the order of CompareSlabs.
func (a *Allocator) AllocateLike(original Block) (Block, error) {
	if !original.segment.shared {
		return a.Allocate(original.Bytes)
	}
	slab, err := a.slabLike(original.segment)
	if err != nil {
		return Block{}, err
	}
	start := int64(original.Address - original.segment.address)
	if block, ok := a.takeAt(slab, gap{start, start + original.Bytes}); ok {
		return block, nil
	}
	return a.Allocate(original.Bytes) // another goroutine has reused the place meanwhile
}

func (a *Allocator) slabLike(original *segment) (*segment, error) {
	a.mapping.Lock()
	defer a.mapping.Unlock()
	a.mu.Lock()
	slabs := a.slabs
	a.mu.Unlock()
	if last := len(slabs) - 1; last >= 0 && slabs[last].original == original {
		return slabs[last], nil
	}
	address, err := a.mapOn(pageSize, Terms{})
	if err != nil {
		return nil, err
	}
	slab := newSegment(address, pageSize)
	slab.shared, slab.original = true, original
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slabs, a.stats.Reserved = append(a.slabs, slab), a.stats.Reserved+pageSize
	return slab, nil
}

func (a *Allocator) takeAt(s *segment, place gap) (Block, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(s.gaps, func(g gap) bool { return g.start <= place.start && place.end <= g.end })
	if i < 0 {
		return Block{}, false
	}
	around := []gap{{s.gaps[i].start, place.start}, {place.end, s.gaps[i].end}}
	s.gaps = slices.Replace(s.gaps, i, i+1, slices.DeleteFunc(around, func(g gap) bool { return g.start == g.end })...)
	return a.counted(Block{Address: s.address + Address(place.start), Bytes: place.end - place.start, segment: s}), true
}

// Slabs counts the slabs that hold a block.
func (a *Allocator) Slabs() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.slabs)
}
