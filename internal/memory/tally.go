package memory

import (
	"math"
	"slices"

	"gokernel/internal/memory/alloc"
)

// mostExtrapolated is beyond any memory, and keeps sums from overflowing.
const mostExtrapolated = 1 << 56

// A Tally follows every block of an estimate's heap, whose source only counts. It notes when each block
// was live, so that the peak is broken down once at the end, and not at each new height. The heap's lock guards it.
type Tally struct {
	heap   *Heap
	bound  func(on bool)
	demand Demand

	live     map[alloc.Address]*allocation
	clock    int
	peakTime int
	ended    []*allocation // were part of the peak, and have been freed since
}

// An allocation is a block for as long as it holds one value, or serves one flush.
type allocation struct {
	Label
	bytes  int64
	began  int
	serial uint64 // of its value, if it has one

	// extra is one block that stands for all the copies which a loop's skipped iterations would have kept.
	extra  Block
	copies int64
}

// StartTally begins to follow an empty heap. Bound makes its source refuse, or grant, what the real device has no room for.
func (h *Heap) StartTally(bound func(on bool)) *Tally {
	h.tally = &Tally{heap: h, bound: bound, live: map[alloc.Address]*allocation{}}
	return h.tally
}

func (t *Tally) lock() (unlock func()) {
	t.heap.mu.Lock()
	return t.heap.mu.Unlock
}

// Bound ends the allocating of what existed before the estimate. From here on the real device's room and limit apply.
func (t *Tally) Bound(limit int64) {
	defer t.lock()()
	t.bound(true)
	_ = t.heap.SetLimit(limit) // the same values fit under it on the real device
	t.demand.Before, t.demand.Line = t.heap.Stats().Allocated, Origin{}
}

// Overflow notes that the device has run out of memory, and lifts its bounds so that the estimate can go on.
// It reports false if there were none.
func (t *Tally) Overflow(at Origin) bool {
	defer t.lock()()
	return t.overflow(at)
}

func (t *Tally) overflow(at Origin) bool {
	d, limit := &t.demand, t.heap.Stats().Limit
	if d.Overflowed && limit == 0 {
		return false
	}
	if !d.Overflowed {
		d.Overflowed, d.OverflowLine, d.Limit = true, at, limit
	}
	t.bound(false)
	_ = t.heap.SetLimit(0) // which is never refused
	return true
}

// Force is Allocate that reclaims nothing and cannot fail: where there is no room, the device overflows.
func (t *Tally) Force(bytes int64, label Label) Block {
	defer t.lock()()
	return t.force(label, func() (alloc.Block, error) { return t.heap.allocator.Allocate(bytes) })
}

func (t *Tally) force(label Label, allocate func() (alloc.Block, error)) Block {
	memory, err := allocate()
	if err != nil && t.overflow(label.Origin) {
		memory, _ = allocate()
	}
	b := Block{memory, label}
	t.heap.add(b)
	return b
}

// Multiply accounts for times more values like the one in b, and like those that it stands for already. They are freed with it.
func (t *Tally) Multiply(b Block, times int64) {
	defer t.lock()()
	a := t.live[b.Address]
	copies := int64(math.Min(float64(a.copies+1)*float64(times+1)-1, float64(mostExtrapolated/alloc.Footprint(b.Bytes))))
	t.dropExtra(a)
	a.extra = t.force(a.Label, func() (alloc.Block, error) { return t.heap.allocator.AllocateMany(b.Bytes, copies) })
	a.copies = copies
}

// dropExtra empties the cache too. Real copies would serve later requests from there, and one large block cannot.
func (t *Tally) dropExtra(a *allocation) {
	if a.copies > 0 {
		t.heap.free(a.extra)
		t.heap.EmptyCache()
		a.extra, a.copies = Block{}, 0
	}
}

// Of gives the serial number of a block's value, and the bytes that Multiply has added to it.
func (t *Tally) Of(b Block) (serial uint64, extra int64) {
	defer t.lock()()
	a := t.live[b.Address]
	return a.serial, a.extra.Bytes
}

// Tag changes the kind that a block counts as.
func (t *Tally) Tag(b Block, kind Kind) {
	defer t.lock()()
	t.live[b.Address].Kind = kind
}

func (t *Tally) allocated(b Block) {
	if t == nil || b.Bytes == 0 {
		return
	}
	t.begin(b)
	d, stats := &t.demand, t.heap.Stats()
	if stats.Allocated > d.Peak {
		d.Peak, d.Line, t.peakTime, t.ended = stats.Allocated, b.Origin, t.clock, nil
	}
	d.Needed, d.Reserved = max(d.Needed, stats.Reserved-stats.Cached), max(d.Reserved, stats.Reserved)
}

func (t *Tally) begin(b Block) {
	t.clock++
	t.live[b.Address] = &allocation{Label: b.Label, bytes: b.Bytes, began: t.clock}
}

func (t *Tally) freed(b Block) {
	if t == nil || b.Bytes == 0 {
		return
	}
	a := t.live[b.Address]
	delete(t.live, b.Address)
	if a.began <= t.peakTime {
		t.ended = append(t.ended, a)
	}
	t.dropExtra(a)
}

// assigned notes that a value has got a block, which may have been another value's.
func (t *Tally) assigned(b Block, serial uint64) {
	if t == nil {
		return
	}
	if t.live[b.Address].serial != 0 {
		t.freed(b)
		t.begin(b)
	}
	t.live[b.Address].Label, t.live[b.Address].serial = b.Label, serial
}

// Demand gives the figures so far. The caller adds what only the source knows: OnGPU, Room and Overhead.
func (t *Tally) Demand() Demand {
	defer t.lock()()
	d := t.demand
	d.Device, d.ByOrigin = t.heap.name, map[Origin]int64{}
	if !d.Overflowed {
		d.Limit = t.heap.Stats().Limit
	}
	atPeak := slices.Clone(t.ended)
	for _, a := range t.live {
		if a.began <= t.peakTime {
			atPeak = append(atPeak, a)
		}
	}
	for _, a := range atPeak {
		d.ByKind[a.Kind] += a.bytes
		d.ByOrigin[a.Origin] += a.bytes
	}
	return d
}
