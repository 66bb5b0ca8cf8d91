package engine

import (
	"errors"
	"maps"
	"weak"

	"gokernel/internal/memory/alloc"
)

// A block is memory, and the line that it is charged to.
type block struct {
	alloc.Block
	origin Origin
}

// storage is a computed value's memory. It does not keep the value reachable.
type storage struct {
	device *device
	block  block
	owner  weak.Pointer[Value]
}

// give makes b the value's memory, in place of any that it had.
func (d *device) give(v *Value, b block) {
	if v.storage != nil {
		v.storage.free()
	}
	v.storage = &storage{device: d, block: b, owner: weak.Make(v)}
	d.live[v.storage] = struct{}{}
	d.tally.given(v, b)
}

func (s *storage) free() {
	delete(s.device.live, s)
	s.device.free(s.block)
}

// allocate gets a block, or an *OutOfMemoryError once nothing more can be reclaimed.
func (d *device) allocate(bytes int64, origin Origin) (b block, err error) {
	err = d.withRoom(bytes, func() (err error) {
		b.Block, err = d.allocator.Allocate(bytes)
		return err
	})
	b.origin = origin
	d.charge(origin, b.Bytes)
	d.tally.allocated(b)
	return b, err
}

func (d *device) free(b block) {
	d.poison(b)
	d.allocator.Free(b.Block)
	d.charge(b.origin, -b.Bytes)
	d.tally.freed(b)
}

// recharge charges a block to another line.
func (d *device) recharge(b block, origin Origin) block {
	if b.origin != origin {
		d.charge(b.origin, -b.Bytes)
		d.charge(origin, b.Bytes)
	}
	return block{b.Block, origin}
}

func (d *device) charge(origin Origin, bytes int64) {
	if bytes == 0 {
		return
	}
	if d.byOrigin[origin] += bytes; d.byOrigin[origin] == 0 {
		delete(d.byOrigin, origin)
	}
	if d.profile != nil {
		d.profile.record(d)
	}
}

// withRoom runs attempt, and again after reclaiming memory if that was what it lacked.
func (d *device) withRoom(requested int64, attempt func() error) error {
	err := attempt()
	if errors.Is(err, alloc.ErrExhausted) {
		collect()
		emptyCaches()
		err = attempt()
	}
	if !errors.Is(err, alloc.ErrExhausted) {
		return err
	}
	stats := d.allocator.Stats()
	failure := &OutOfMemoryError{
		Device: d.name, OnHost: d.memory != OnDevice,
		Requested: alloc.Rounded(requested), Allocated: stats.Allocated, Rounding: stats.Reserved - stats.Allocated,
		ByOrigin: maps.Clone(d.byOrigin),
	}
	if errors.Is(err, alloc.ErrLimit) {
		failure.Limit, failure.Free = stats.Limit, stats.Limit-stats.Reserved
	} else {
		failure.Free = d.backend.Usage().Free
	}
	return failure
}
