package memory

import (
	"errors"
	"sync"

	"gokernel/internal/memory/alloc"
)

// A Source is the device beneath a Heap.
type Source interface {
	alloc.Source
	Usage() Usage
}

// A Heap is one device's memory. It is safe for concurrent use. Only the ways to allocate, WithRoom, EmptyCache and SetLimit may wait.
type Heap struct {
	name      string
	location  Location
	source    Source
	allocator *alloc.Allocator
	reclaim   func()

	mu       sync.Mutex
	byOrigin map[originKey]int64 // all allocated bytes; a line that has none left stays, since a loop comes back to it
	profile  *Profile
	tally    *Tally // nil outside an estimate
}

// A Block is memory with a label. The zero Block is empty.
type Block struct {
	alloc.Block
	Label
}

// NewHeap returns an empty heap, which calls reclaim before it lets a request fail.
func NewHeap(name string, location Location, source Source, reclaim func()) *Heap {
	return &Heap{name: name, location: location, source: source, allocator: alloc.New(source), reclaim: reclaim, byOrigin: map[originKey]int64{}}
}

// Location says what the heap is for.
func (h *Heap) Location() Location { return h.location }

// Allocate gets a block, or an *OutOfMemoryError once nothing more can be reclaimed.
func (h *Heap) Allocate(bytes int64, label Label) (b Block, err error) {
	err = h.WithRoom(bytes, func() (err error) {
		b, err = h.TryAllocate(bytes, label, alloc.Terms{})
		return err
	})
	return b, err
}

// TryAllocate is one attempt of Allocate, which reclaims nothing. Its error is the allocator's.
func (h *Heap) TryAllocate(bytes int64, label Label, terms alloc.Terms) (b Block, err error) {
	b.Label = label
	b.Block, err = h.allocator.AllocateOn(bytes, terms)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(b)
	return b, err
}

func (h *Heap) add(b Block) {
	h.charge(b.Origin, b.Bytes)
	h.tally.allocated(b)
}

// Free puts a block's memory in the cache.
func (h *Heap) Free(b Block) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.free(b)
}

func (h *Heap) free(b Block) {
	h.allocator.Free(b.Block)
	h.charge(b.Origin, -b.Bytes)
	h.tally.freed(b)
}

// Assign makes a block the memory of the value with the given label and serial number.
func (h *Heap) Assign(b Block, label Label, serial uint64) Block {
	h.mu.Lock()
	defer h.mu.Unlock()
	if b.Origin != label.Origin {
		h.charge(b.Origin, -b.Bytes)
		h.charge(label.Origin, b.Bytes)
	}
	b.Label = label
	h.tally.assigned(b, serial)
	return b
}

func (h *Heap) charge(origin Origin, bytes int64) {
	if bytes == 0 {
		return
	}
	h.byOrigin[origin.key()] += bytes
	if h.profile != nil {
		h.profile.record(h)
	}
}

// WithRoom runs attempt, and runs it again after reclaiming memory if that was what it lacked.
// Requested is the size that an error should name, or 0 if a library does the asking.
func (h *Heap) WithRoom(requested int64, attempt func() error) error {
	err := attempt()
	if err == nil {
		return nil
	}
	if errors.Is(err, alloc.ErrExhausted) {
		h.reclaim()
		err = attempt()
	}
	if !errors.Is(err, alloc.ErrExhausted) {
		return err
	}
	return h.Shortage(requested, err)
}

// Shortage describes a request that the allocator or a library has refused.
func (h *Heap) Shortage(requested int64, refusal error) *OutOfMemoryError {
	stats := h.Stats()
	failure := &OutOfMemoryError{
		Device: h.name, OnHost: h.location != OnDevice,
		Requested: alloc.Rounded(requested), Allocated: stats.Allocated, Rounding: stats.Reserved - stats.Allocated,
		ByOrigin: h.ByOrigin(),
	}
	if errors.Is(refusal, alloc.ErrLimit) {
		failure.Limit, failure.Free = stats.Limit, stats.Limit-stats.Reserved
	} else {
		failure.Free = h.source.Usage().Free
	}
	return failure
}

// ByOrigin gives the allocated bytes by the line that made them.
func (h *Heap) ByOrigin() map[Origin]int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.origins()
}

func (h *Heap) origins() map[Origin]int64 {
	origins := map[Origin]int64{}
	for key, bytes := range h.byOrigin {
		if bytes != 0 {
			origins[key.origin()] = bytes
		}
	}
	return origins
}

// Stats gives the allocator's figures. They are zero for a nil heap.
func (h *Heap) Stats() alloc.Stats {
	if h == nil {
		return alloc.Stats{}
	}
	return h.allocator.Stats()
}

// ResetPeak starts a new peak from what is allocated now.
func (h *Heap) ResetPeak() { h.allocator.ResetPeak() }

// SetLimit caps the reserved bytes; 0 lifts the cap. A limit below what live blocks need is refused.
func (h *Heap) SetLimit(bytes int64) error { return h.allocator.SetLimit(bytes) }

// EmptyCache gives back the memory that no block uses.
func (h *Heap) EmptyCache() { h.allocator.EmptyCache() }
