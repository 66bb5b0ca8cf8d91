package engine

import (
	"slices"

	"gokernel/internal/memory/alloc"
)

// This file lets an estimate account for iterations that it does not run.

// A Mark is a moment in an estimate.
type Mark struct {
	// Made sums the sizes of all values so far, and wraps round. Stretches of work on equal shapes add equally to it.
	Made         uint64
	Device, Host int64  // allocated; the first includes what a trial of spilling has on the host
	Floor        int64  // the least that has been allocated since the last collection
	Collections  int    // that have freed something
	Fruitless    int    // the other collections, in a trial of spilling, which has many
	Values       uint64 // that have been made
	// Moved is the bytes that spilling has copied. Churn is the part that has not just added to what waits on the host.
	Moved, Churn int64
	Copies       int64 // that the spiller has made

	Flushes int64 // that have computed something

	serial uint64
}

// Mark returns the present moment.
func (f *Fork) Mark() Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := Mark{
		Made: f.made, Device: f.main.level().Bytes, Host: f.host.level().Bytes, Floor: f.main.pacer.Floor() + f.host.pacer.Floor(),
		Collections: f.collections, Values: f.values, serial: lastSerial.Load(), Flushes: f.spill.flushes,
	}
	f.trial.addTo(&m)
	return m
}

// Leftovers are the values of a stretch of work that still have memory.
type Leftovers struct {
	Kept, Garbage int64 // their bytes, by whether they can be reached
	// Reachable and Dead are the same for all values, whenever they were made.
	Reachable, Dead int64

	kept, garbage []*storage
}

// Survey finds what is left of the stretch between two marks. It takes the time of a collection, but frees nothing.
func (f *Fork) Survey(from, to Mark) (left Leftovers) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.findGarbage()
	for _, d := range f.devices() {
		if d == f.parking && f.trial == nil {
			continue
		}
		for _, s := range d.live {
			total, ofStretch, list := &left.Reachable, &left.Kept, &left.kept
			if s.owner.Value() == nil {
				total, ofStretch, list = &left.Dead, &left.Garbage, &left.garbage
			}
			bytes := s.block.Bytes + s.extra()
			*total += bytes
			if s.serial > from.serial && s.serial <= to.serial {
				*ofStretch, *list = *ofStretch+bytes, append(*list, s)
			}
		}
	}
	slices.SortFunc(left.kept, bySerial) // so that the report is repeatable
	slices.SortFunc(left.garbage, bySerial)
	return left
}

// extra is the bytes of the values in skipped iterations that a live storage stands for.
func (s *storage) extra() int64 {
	if s.block.Bytes == 0 {
		return 0
	}
	return s.device.tally.Extra(s.block) + s.standsFor.bytes
}

// Repeat accounts for some more stretches of work like the one between two marks, each with that much churn.
// Each value that it has left counts as many times over, until it is freed.
//
// Garbage only piles up until a collection, which a full device brings on too. So Repeat may grant fewer
// times than it is asked, unless the caller has seen collections keep it level.
func (f *Fork) Repeat(from, to Mark, left Leftovers, churn, times int64, level bool) (granted int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	repeated := left.kept
	switch {
	case left.Garbage > 0 && !level && f.Spills(): // the spiller may yet copy it, which only running shows
		return 0
	case left.Garbage > 0 && !level:
		d := left.garbage[0].device
		repeated = append(repeated, left.garbage...)
		times = min(times, d.pacer.Headroom(d.level().Bytes)/(left.Kept+left.Garbage), f.spare(d)/reserved(repeated))
	case left.Dead > 0 && left.Kept > 0 && f.trial == nil && times > f.spare(f.main)/reserved(repeated):
		f.unlocked(f.collect) // as a run would before it overflowed
	}
	for _, s := range repeated {
		switch {
		case s.released || times == 0:
		case f.trial != nil && s.device != f.host:
			f.trial.multiply(s, times)
		default:
			s.device.tally.Multiply(s.block, times)
		}
	}
	f.trial.repeatChurn(churn, times)
	f.made += (to.Made - from.Made) * uint64(times)
	return times
}

func (f *Fork) spare(d *deviceState) int64 { return d.tally.Spare(f.backends[d].Room()) }

// reserved is what some values take of a device's room, with those that they stand for. It is at least 1.
func reserved(values []*storage) (bytes int64) {
	for _, s := range values {
		if !s.released {
			bytes += (1 + s.extra()/s.block.Bytes) * alloc.Packed(s.block.Bytes)
		}
	}
	return max(bytes, 1)
}
