package alloc

import (
	"errors"
	"slices"
)

func (a *Allocator) takeCached(bytes int64) *segment {
	for i, s := range slices.Backward(a.cache) {
		if s.bytes == bytes {
			a.cache = slices.Delete(a.cache, i, i+1)
			a.stats.Cached -= bytes
			return s
		}
	}
	return nil
}

// grow gets a segment from the source, and cuts a block from it.
func (a *Allocator) grow(segmentBytes, blockBytes int64, shared bool) (Block, error) {
	a.mapping.Lock()
	defer a.mapping.Unlock()
	if block, ok := a.reuse(blockBytes); ok { // another goroutine has just got a slab
		return block, nil
	}
	var overLimit bool
	a.shrink(func() int64 {
		overLimit = a.stats.Limit != 0 && a.stats.inUse()+segmentBytes > a.stats.Limit
		return a.ceiling(segmentBytes) - segmentBytes
	})
	if overLimit {
		a.shrink(a.nothingCached)
		return Block{}, ErrLimit
	}
	address, err := a.source.Map(segmentBytes)
	if errors.Is(err, ErrExhausted) && a.Stats().Cached > 0 {
		a.shrink(a.nothingCached)
		address, err = a.source.Map(segmentBytes)
	}
	if err != nil {
		return Block{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stats.Reserved += segmentBytes
	return a.firstBlock(newSegment(address, segmentBytes), blockBytes, shared), nil
}

// ceiling bounds what may be reserved once a request is met. Twice the working set lets a loop
// keep blocks of sizes that it needs at different moments, while ever new sizes cannot pile up.
func (a *Allocator) ceiling(request int64) int64 {
	workingSet := max(a.workingSet, a.stats.inUse()+request)
	ceiling := workingSet + max(workingSet, cacheFloor)
	if a.stats.Limit != 0 {
		return min(ceiling, a.stats.Limit)
	}
	return ceiling
}

// shrink gives back cached segments, the longest unused first, until no more is reserved than target says.
// It calls target with mu held. The caller holds mapping.
func (a *Allocator) shrink(target func() int64) {
	var evicted []*segment
	a.mu.Lock()
	for reserved := target(); len(a.cache) > 0 && a.stats.Reserved > reserved; a.cache = a.cache[1:] {
		evicted = append(evicted, a.cache[0])
		a.stats.Reserved -= a.cache[0].bytes
		a.stats.Cached -= a.cache[0].bytes
	}
	a.mu.Unlock()
	for _, s := range evicted {
		a.source.Unmap(s.address, s.bytes)
	}
}

// nothingCached is the target that empties the cache. The working set starts again from there.
func (a *Allocator) nothingCached() int64 {
	a.workingSet = a.stats.inUse()
	return a.workingSet
}

// EmptyCache gives every unused segment back to the source.
func (a *Allocator) EmptyCache() {
	a.mu.Lock()
	empty := a.nothingCached() == a.stats.Reserved
	a.mu.Unlock()
	if empty { // so it need not wait for another goroutine's request
		return
	}
	a.mapping.Lock()
	defer a.mapping.Unlock()
	a.shrink(a.nothingCached)
}
