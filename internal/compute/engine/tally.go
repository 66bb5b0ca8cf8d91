package engine

import (
	"slices"

	"gokernel/internal/device/shapes"
	"gokernel/internal/memory/alloc"
)

// A tally follows a stand-in's blocks, so that the peak can be broken down afterwards at no cost for each new height.
type tally struct {
	Demand
	device    *device
	backend   *shapes.Backend
	tenancies map[alloc.Address]*tenancy
	clock     int
	peakTime  int
	ended     []*tenancy // since the peak, of those that were part of it
}

// A tenancy is a block for as long as it holds one value, or serves one flush.
type tenancy struct {
	bytes  int64
	origin Origin
	kind   Kind
	began  int
	serial uint64 // of its value, if it has one

	// ballast stands for the copies that skipped iterations would have kept. See Repeat.
	ballast block
	copies  int64
}

func newTally(d *device, b *shapes.Backend) *tally {
	return &tally{device: d, backend: b, tenancies: map[alloc.Address]*tenancy{}}
}

func (t *tally) allocated(b block) {
	if t == nil || b.Bytes == 0 {
		return
	}
	t.begin(b)
	stats := t.device.allocator.Stats()
	if stats.Allocated > t.Peak {
		t.Peak, t.Line, t.peakTime, t.ended = stats.Allocated, b.origin, t.clock, nil
	}
	t.Needed, t.Reserved = max(t.Needed, stats.Reserved-stats.Cached), max(t.Reserved, stats.Reserved)
}

func (t *tally) begin(b block) *tenancy {
	t.clock++
	t.tenancies[b.Address] = &tenancy{bytes: b.Bytes, origin: b.origin, began: t.clock}
	return t.tenancies[b.Address]
}

func (t *tally) freed(b block) {
	if t == nil || b.Bytes == 0 {
		return
	}
	ended := t.tenancies[b.Address]
	delete(t.tenancies, b.Address)
	if ended.began <= t.peakTime {
		t.ended = append(t.ended, ended)
	}
	t.dropBallast(ended)
}

// given notes that a value has got a block, which may have been another's.
func (t *tally) given(v *Value, b block) {
	if t == nil {
		return
	}
	current := t.tenancies[b.Address]
	if current.serial != 0 {
		t.freed(b)
		current = t.begin(b)
	}
	current.kind, current.origin, current.serial = v.kind, b.origin, v.serial
}

// overflow notes that the device has run out of memory, and lifts its bounds. It reports false if there were none.
func (t *tally) overflow(at Origin) bool {
	limit := t.device.allocator.Stats().Limit
	if t.Overflowed && limit == 0 {
		return false
	}
	if !t.Overflowed {
		t.Overflowed, t.OverflowLine, t.Limit = true, at, limit
	}
	t.backend.Bound(false)
	_ = t.device.allocator.SetLimit(0) // which is never refused
	return true
}

func (t *tally) conclude() Demand {
	d := t.Demand
	d.Device, d.OnGPU, d.Room, d.Overhead = t.device.name, t.backend.OnGPU(), t.backend.Room(), t.backend.Overhead()
	if !d.Overflowed {
		d.Limit = t.device.allocator.Stats().Limit
	}
	atPeak := slices.Clone(t.ended)
	for _, current := range t.tenancies {
		if current.began <= t.peakTime {
			atPeak = append(atPeak, current)
		}
	}
	d.ByOrigin = map[Origin]int64{}
	for _, part := range atPeak {
		d.ByKind[part.kind] += part.bytes
		d.ByOrigin[part.origin] += part.bytes
	}
	return d
}
