package engine

import (
	"cmp"
	"slices"

	"gokernel/internal/memory/alloc"
)

// rehearse takes the place of launch. A new slot is of the kind of what gives it its size.
func (r *run) rehearse() {
	for i, s := range r.slots {
		if s.existing {
			continue
		}
		v := r.values[s.first]
		t := v.device().tally.tenancies[r.blocks[i].Address]
		if t.kind = v.kind; r.isWorkArea(i) {
			t.kind = WorkArea
		}
	}
	for _, v := range r.values {
		if s := v.storage; s != nil && s.device.tally.tenancies[s.block.Address].copies > 0 {
			staged.findings.ReadExtrapolated = true
		}
	}
}

func (r *run) isWorkArea(i int) bool {
	return slices.ContainsFunc(r.steps, func(s step) bool {
		return s.work == i && s.result == r.slots[i].first && alloc.Rounded(s.WorkBytes) == r.slots[i].bytes
	})
}

// rehearsedInVain reports whether a rehearsal would run out of memory even with no work areas. That spares it trying ever smaller ones.
func (r *run) rehearsedInVain() bool {
	if staged == nil {
		return false
	}
	stats, room := mainDevice.allocator.Stats(), mainDevice.tally.backend.Room()
	needed := stats.Allocated
	for i, s := range r.slots {
		if s.existing || r.values[s.first].host {
			continue
		}
		if needed -= r.blocks[i].Bytes; !r.isWorkArea(i) {
			needed += s.bytes
		}
	}
	return needed > min(cmp.Or(stats.Limit, room), room)
}
