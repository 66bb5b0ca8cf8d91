package engine

import (
	"runtime"
	"slices"

	"gokernel/internal/memory/alloc"
)

// This file lets an estimate account for iterations that it does not run.

// A Mark is a moment in an estimate.
type Mark struct {
	// Made sums the sizes of all values so far, and wraps round. Stretches of work on equal shapes add equally to it.
	Made         uint64
	Device, Host int64  // allocated
	Floor        int64  // the least that has been allocated since the last collection
	Collections  int    // that have freed something
	Values       uint64 // that have been made
	serial       uint64
}

// Mark returns the present moment.
func (f *Fork) Mark() Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	return Mark{
		Made: f.made, Device: f.main.level().Bytes, Host: f.host.level().Bytes, Floor: f.main.pacer.Floor() + f.host.pacer.Floor(),
		Collections: f.collections, Values: f.values, serial: lastSerial.Load(),
	}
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
	runtime.GC()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range []*deviceState{f.main, f.host} {
		for s := range d.live {
			serial, extra := d.tally.Of(s.block)
			total, ofStretch, list := &left.Reachable, &left.Kept, &left.kept
			if s.owner.Value() == nil {
				total, ofStretch, list = &left.Dead, &left.Garbage, &left.garbage
			}
			*total += s.block.Bytes + extra
			if serial > from.serial && serial <= to.serial {
				*ofStretch, *list = *ofStretch+s.block.Bytes+extra, append(*list, s)
			}
		}
	}
	// In the order of their addresses, so that the report does not depend on that of a map.
	slices.SortFunc(left.kept, byAddress)
	slices.SortFunc(left.garbage, byAddress)
	return left
}

// Repeat accounts for some more stretches of work like the one between two marks. Each value that it has
// left counts as many times over, until it is freed.
//
// Garbage only piles up until a collection, which a full device brings on too.
// So Repeat may grant fewer times than it is asked, unless the caller has seen collections keep it level.
func (f *Fork) Repeat(from, to Mark, left Leftovers, times int64, level bool) (granted int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	repeated := left.kept
	if left.Garbage > 0 && !level {
		d := left.garbage[0].device
		repeated = append(repeated, left.garbage...)
		times = min(times, d.pacer.Headroom(d.level().Bytes)/(left.Kept+left.Garbage), d.tally.Spare(f.backends[d].Room())/shares(repeated))
	} else if left.Dead > 0 && left.Kept > 0 && times > f.main.tally.Spare(f.backends[f.main].Room())/shares(repeated) {
		f.unlocked(f.collect) // as a run would before it overflowed
	}
	for _, s := range repeated {
		if !s.released && times > 0 {
			s.device.tally.Multiply(s.block, times)
		}
	}
	f.made += (to.Made - from.Made) * uint64(times)
	return times
}

// shares is what some values reserve, with those that they stand for.
func shares(values []*storage) (bytes int64) {
	for _, s := range values {
		bytes += alloc.Share(s.block.Bytes)
		if !s.released {
			_, extra := s.device.tally.Of(s.block)
			bytes += extra / s.block.Bytes * alloc.Share(s.block.Bytes)
		}
	}
	return bytes
}
