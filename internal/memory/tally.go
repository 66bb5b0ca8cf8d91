package memory

import (
	"cmp"
	"math"
	"slices"

	"gokernel/internal/memory/alloc"
)

// mostExtrapolated is beyond any memory, and keeps sums from overflowing.
const mostExtrapolated = 1 << 56

// mostRises bounds the rises of an elastic limit, since each follows a collection.
const mostRises = 32

// A Tally follows every block of an estimate's heap, whose source only counts. It notes when each block
// was live, so that the peak is broken down once at the end, and not at each new height. The heap's lock guards it.
type Tally struct {
	heap   *Heap
	bound  func(on bool)
	demand Demand
	// elastic says that the limit rises to what is needed, in place of the device overflowing.
	elastic bool
	anyRoom bool // the real device's room does not apply
	lifted  bool // an elastic limit, until the request that it refused has been met
	rises   int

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
	t.demand.Before, t.demand.Line, t.demand.Floor = t.heap.Stats().Allocated, Origin{}, t.demand.Needed
}

// Squeeze replaces the real device's bounds with a limit that rises whenever the work would fail under it.
func (t *Tally) Squeeze(limit int64) {
	defer t.lock()()
	t.bound(false)
	t.elastic, t.anyRoom = true, true
	_ = t.heap.SetLimit(max(limit, t.demand.Needed, 1)) // which the live blocks fit under
}

// Confine replaces the real device's bounds with a limit, which must not be 0.
func (t *Tally) Confine(limit int64) {
	defer t.lock()()
	t.bound(false)
	t.anyRoom = true
	if t.heap.SetLimit(limit) != nil {
		t.overflow(Origin{})
	}
}

// Collected notes that all the live blocks are needed.
func (t *Tally) Collected() {
	defer t.lock()()
	t.demand.Floor = max(t.demand.Floor, alloc.Footprint(t.heap.Stats().Allocated))
}

// Loosen notes that some of what is reserved could have been done without.
func (t *Tally) Loosen() {
	defer t.lock()()
	t.demand.Loose = true
}

// Overflow notes that the device has run out of memory, and lifts its bounds so that the estimate can go on.
// It reports false if there were none. Otherwise the caller tries again, and then calls Settle.
func (t *Tally) Overflow(at Origin) bool {
	defer t.lock()()
	return t.overflow(at)
}

func (t *Tally) overflow(at Origin) bool {
	d, limit := &t.demand, t.heap.Stats().Limit
	if (d.Overflowed || t.elastic) && limit == 0 {
		return false
	}
	t.lifted = t.elastic
	if !d.Overflowed && !t.elastic {
		d.Overflowed, d.OverflowLine, d.Limit = true, at, limit
	}
	t.bound(false)
	_ = t.heap.SetLimit(0) // which is never refused
	return true
}

// Spare is how much more could be reserved, on a device with that much room, before a request is refused.
func (t *Tally) Spare(room int64) int64 {
	defer t.lock()()
	stats := t.heap.Stats()
	if t.demand.Overflowed || t.anyRoom || room == 0 {
		room = mostExtrapolated
	}
	return max(min(room, cmp.Or(stats.Limit, room))-stats.Reserved+stats.Cached, 0)
}

// Settle puts an elastic limit back, at the new height. After mostRises it stays lifted.
func (t *Tally) Settle() {
	defer t.lock()()
	t.settle()
}

func (t *Tally) settle() {
	if !t.lifted {
		return
	}
	t.lifted, t.rises, t.demand.Floor = false, t.rises+1, t.demand.Needed
	if t.rises < mostRises {
		_ = t.heap.SetLimit(t.demand.Needed) // which is the most that has been in use
	}
}

// Copy gives the block that stands for one of the real device's.
func (t *Tally) Copy(original Block, label Label) Block {
	defer t.lock()()
	return t.force(label, func() (alloc.Block, error) { return t.heap.allocator.AllocateLike(original.Block) })
}

// Force is Allocate that reclaims nothing and cannot fail: where there is no room, the device overflows.
func (t *Tally) Force(bytes int64, label Label) Block {
	defer t.lock()()
	return t.force(label, func() (alloc.Block, error) { return t.heap.allocator.Allocate(bytes) })
}

func (t *Tally) force(label Label, allocate func() (alloc.Block, error)) Block {
	memory, err := allocate()
	if err != nil && t.overflow(label.Origin) {
		defer t.settle()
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

// Extra is the bytes that Multiply has added to a block.
func (t *Tally) Extra(b Block) int64 {
	defer t.lock()()
	return t.live[b.Address].extra.Bytes
}

// Overflowed reports whether the device has run out of memory.
func (t *Tally) Overflowed() bool {
	defer t.lock()()
	return t.demand.Overflowed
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
	d.Scattered = d.Scattered || t.heap.allocator.Slabs() > 1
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
