// Package alloc is the caching allocator that every tensor and library work area comes from.
//
// Requests round up to 512 bytes. Those up to 1 MiB share 2 MiB slabs. A larger one gets a segment
// of its own, rounded to 2 MiB and never split, so nothing small pins something big. A segment
// that is no longer used is cached for the next request of its size, and the cache is given back
// before any request fails.
//
// Work runs in one queue, in order, so a block can be handed out again as soon as the last work
// that uses it has been queued.
//
// An Allocator is safe for concurrent use. Free, Stats and a request that the cache can meet never wait for the source.
package alloc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gokernel/internal/units"
)

const (
	// granule keeps every block aligned for vector loads, cuFFT and cuBLAS.
	granule = 512
	// pageSize is the unit in which the CUDA driver maps memory: asking for less saves nothing.
	pageSize = 2 * units.MiB
	// largestShared lets at least two blocks share a slab.
	largestShared = pageSize / 2
	// cacheFloor is how much may stay cached however little is in use, so that small loops never reach the driver.
	cacheFloor = 64 * units.MiB
)

// Address locates memory that Go's collector does not manage.
type Address = uintptr

// Source is the driver or operating system beneath an Allocator.
type Source interface {
	// Map gets memory. It returns an error that wraps ErrExhausted when there is not enough.
	Map(bytes int64) (Address, error)
	// Unmap waits for queued work and gives the memory back.
	Unmap(address Address, bytes int64)
}

var (
	// ErrExhausted means that the source has no room.
	ErrExhausted = errors.New("out of memory")
	// ErrLimit means that the limit leaves no room. It wraps ErrExhausted.
	ErrLimit = fmt.Errorf("%w under the limit", ErrExhausted)
)

// Block is one allocation. The zero Block is empty.
type Block struct {
	Address Address
	Bytes   int64 // as requested, rounded up to 512
	segment *segment
}

// Stats are an Allocator's figures, in bytes.
type Stats struct {
	Allocated int64 // live blocks
	Reserved  int64 // everything held from the source
	Cached    int64 // the part of Reserved that EmptyCache would give back
	Peak      int64 // the most that was allocated since ResetPeak
	Limit     int64 // the cap on Reserved, or 0
}

func (s Stats) inUse() int64 { return s.Reserved - s.Cached }

// Allocator hands out blocks of a Source's memory.
type Allocator struct {
	source  Source
	mapping sync.Mutex // held while calling the source, so that a request sees the room that another has just made

	mu         sync.Mutex // guards the rest
	stats      Stats
	slabs      []*segment // shared segments that hold a block
	opened     int64      // slabs so far
	cache      []*segment // unused segments, the longest unused first
	workingSet int64      // the most reserved and not cached since the cache was emptied
}

// New returns an Allocator that holds nothing yet.
func New(source Source) *Allocator { return &Allocator{source: source} }

// Rounded is the number of bytes that a request counts for.
func Rounded(bytes int64) int64 { return roundUp(bytes, granule) }

// Footprint is the number of bytes that must be reserved for a request that fits in no slab.
func Footprint(bytes int64) int64 { return roundUp(bytes, pageSize) }

// Share is what each of many equal requests reserves.
func Share(bytes int64) int64 {
	if bytes <= largestShared {
		return bytes
	}
	return Footprint(bytes)
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// Allocate returns a block of at least the given size, with undefined contents.
func (a *Allocator) Allocate(bytes int64) (Block, error) { return a.AllocateOn(bytes, Terms{}) }

// Terms narrow what one request may do.
type Terms struct {
	// Limit, unless it is nil, takes the place of the allocator's. It is called only if more must be reserved.
	Limit func() int64
	// KeepCache refuses the request rather than give back cached segments that a loop keeps using.
	KeepCache bool
}

// AllocateOn is Allocate on some terms.
func (a *Allocator) AllocateOn(bytes int64, terms Terms) (Block, error) {
	if bytes == 0 {
		return Block{}, nil
	}
	bytes = Rounded(bytes)
	if block, ok := a.reuse(bytes); ok {
		return block, nil
	}
	return a.grow(Footprint(bytes), bytes, bytes <= largestShared, terms)
}

// reuse finds room in a slab, or a cached segment of the right size.
func (a *Allocator) reuse(bytes int64) (Block, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bytes <= largestShared {
		for _, slab := range a.slabs {
			if block, ok := slab.take(bytes); ok {
				return a.counted(block), true
			}
		}
	}
	if cached := a.takeCached(Footprint(bytes)); cached != nil {
		return a.firstBlock(cached, bytes, bytes <= largestShared), true
	}
	return Block{}, false
}

// firstBlock puts an unused segment to use.
func (a *Allocator) firstBlock(s *segment, bytes int64, shared bool) Block {
	s.shared, s.refusals, s.original = shared, 0, nil
	if shared {
		a.opened++
		s.opened = a.opened
		a.slabs = append(a.slabs, s)
	}
	block, _ := s.take(bytes)
	return a.counted(block)
}

func (a *Allocator) counted(block Block) Block {
	a.stats.Allocated += block.Bytes
	a.stats.Peak = max(a.stats.Peak, a.stats.Allocated)
	a.workingSet = max(a.workingSet, a.stats.inUse())
	return block
}

// Free makes a block's memory available again.
func (a *Allocator) Free(block Block) {
	s := block.segment
	if s == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stats.Allocated -= block.Bytes
	s.give(block)
	if !s.unused() {
		return
	}
	if s.shared {
		a.slabs = slices.DeleteFunc(a.slabs, func(slab *segment) bool { return slab == s })
	}
	a.cache = append(a.cache, s)
	a.stats.Cached += s.bytes
}

// Stats returns the current figures.
func (a *Allocator) Stats() Stats {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stats
}

// ResetPeak starts a new peak from what is allocated now.
func (a *Allocator) ResetPeak() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stats.Peak = a.stats.Allocated
}

// SetLimit caps the reserved bytes; 0 lifts the cap. A limit below what live blocks need is refused.
func (a *Allocator) SetLimit(bytes int64) (err error) {
	a.mapping.Lock()
	defer a.mapping.Unlock()
	a.shrink(func() int64 {
		if bytes != 0 && bytes < a.stats.inUse() {
			err = fmt.Errorf("a limit of %s is below the %s that live tensors hold", units.Format(bytes), units.Format(a.stats.inUse()))
			return a.stats.Reserved
		}
		a.stats.Limit = bytes
		return cmp.Or(bytes, a.stats.Reserved)
	})
	return err
}
