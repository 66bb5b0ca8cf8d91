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
func (a *Allocator) grow(segmentBytes, blockBytes int64, shared bool, terms Terms) (Block, error) {
	a.mapping.Lock()
	defer a.mapping.Unlock()
	if block, ok := a.reuse(blockBytes); ok { // another goroutine has just got a slab
		return block, nil
	}
	address, err := a.mapOn(segmentBytes, terms)
	if err != nil {
		return Block{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stats.Reserved += segmentBytes
	return a.firstBlock(newSegment(address, segmentBytes), blockBytes, shared), nil
}

func (a *Allocator) mapOn(bytes int64, terms Terms) (Address, error) {
	var overLimit bool
	limit := a.Stats().Limit // which only a holder of mapping changes
	if terms.Limit != nil {
		limit = terms.Limit()
	}
	a.shrink(func() int64 {
		if terms.KeepCache {
			kept := a.stats.Reserved - a.staleBytes()
			overLimit = limit != 0 && kept+bytes > limit
			return kept
		}
		overLimit = limit != 0 && a.stats.inUse()+bytes > limit
		return a.ceiling(bytes, limit) - bytes
	})
	address, err := Address(0), ErrLimit
	if !overLimit {
		address, err = a.source.Map(bytes)
	}
	if !errors.Is(err, ErrExhausted) {
		return address, err
	}
	if terms.KeepCache {
		a.ageCache()
		return 0, err
	}
	cached := a.Stats().Cached
	a.shrink(a.nothingCached)
	if overLimit || cached == 0 {
		return 0, err
	}
	return a.source.Map(bytes)
}

// staleAfter is how many refusals a cached segment may sit through, and still count as one that a loop keeps using.
const staleAfter = 8

func (a *Allocator) ageCache() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.cache {
		s.refusals++
	}
}

// staleBytes is the part of the cache that is not worth keeping when memory is short. At most a third of all memory is.
func (a *Allocator) staleBytes() (bytes int64) {
	for _, s := range a.cache {
		if s.refusals < staleAfter {
			break
		}
		bytes += s.bytes
	}
	return max(bytes, a.stats.Cached-a.stats.Reserved/3)
}

// ceiling bounds what may be reserved once a request is met. Twice the working set lets a loop
// keep blocks of sizes that it needs at different moments, while ever new sizes cannot pile up.
func (a *Allocator) ceiling(request, limit int64) int64 {
	workingSet := max(a.workingSet, a.stats.inUse()+request)
	ceiling := workingSet + max(workingSet, cacheFloor)
	if limit != 0 {
		return min(ceiling, limit)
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
