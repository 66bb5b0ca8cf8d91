package alloc

import (
	"errors"
	"slices"
)

// unusedSegment takes a segment from the cache, or failing that from the source.
func (a *Allocator) unusedSegment(bytes int64) (*segment, error) {
	for i, s := range slices.Backward(a.cache) {
		if s.bytes == bytes {
			a.cache = slices.Delete(a.cache, i, i+1)
			a.stats.Cached -= bytes
			return s, nil
		}
	}
	limit := a.stats.Limit
	if limit != 0 && a.stats.Reserved-a.stats.Cached+bytes > limit {
		a.EmptyCache()
		return nil, ErrLimit
	}
	a.shrinkTo(a.ceiling(bytes) - bytes)
	address, err := a.source.Map(bytes)
	if errors.Is(err, ErrExhausted) && len(a.cache) > 0 {
		a.EmptyCache()
		address, err = a.source.Map(bytes)
	}
	if err != nil {
		return nil, err
	}
	a.stats.Reserved += bytes
	return newSegment(address, bytes), nil
}

// ceiling bounds what may be reserved once a request is met. Twice the working set lets a loop
// keep blocks of sizes that it needs at different moments, while ever new sizes cannot pile up.
func (a *Allocator) ceiling(request int64) int64 {
	workingSet := max(a.workingSet, a.stats.Reserved-a.stats.Cached+request)
	ceiling := workingSet + max(workingSet, cacheFloor)
	if a.stats.Limit != 0 {
		return min(ceiling, a.stats.Limit)
	}
	return ceiling
}

// shrinkTo gives back cached segments, the longest unused first, until no more than reserved is held.
func (a *Allocator) shrinkTo(reserved int64) {
	for len(a.cache) > 0 && a.stats.Reserved > reserved {
		s := a.cache[0]
		a.cache = a.cache[1:]
		a.source.Unmap(s.address, s.bytes)
		a.stats.Reserved -= s.bytes
		a.stats.Cached -= s.bytes
	}
}

// EmptyCache gives every unused segment back to the source.
func (a *Allocator) EmptyCache() {
	a.shrinkTo(0)
	a.workingSet = a.stats.Reserved
}
