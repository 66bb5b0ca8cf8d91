package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"gokernel/internal/memory"
)

// Collect frees the values that are unreachable although their counts never reached zero.
func (e *Engine) Collect() {
	e.collect()
	e.SkipCollection()
}

// SkipCollection is for a caller that has found all live values reachable by other means. Growth is measured from here.
func (e *Engine) SkipCollection() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.devices() {
		d.pacer.Collected(d.level(), memory.Level{})
		d.pacer.ForgetNeeds()
	}
}

// collect is called without the lock.
func (e *Engine) collect() {
	var unreached []*Value
	if f := e.fork; f != nil && f.Unreached != nil {
		unreached = f.Unreached()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if f := e.fork; f != nil {
		defer f.countCollection(f.levels())
		f.setAside(unreached)
	}
	if slices.ContainsFunc(e.devices(), func(d *deviceState) bool { return len(d.live) > 0 }) {
		e.findGarbage()
	}
	for _, d := range e.devices() {
		for _, s := range d.garbage() {
			s.release()
		}
		d.pacer.Collected(d.level(), d.retained())
	}
}

// findGarbage runs Go's collector, with the engine unlocked.
func (e *Engine) findGarbage() {
	defer e.trial.unanchor()()
	e.weakenOwners()
	e.unlocked(runtime.GC)
}

func (e *Engine) weakenOwners() {
	for _, d := range e.devices() {
		for _, s := range d.live {
			s.owner.weaken()
		}
	}
}

// garbage is sorted, since the order of freeing decides what the cache keeps, and an estimate must be repeatable.
func (d *deviceState) garbage() (dead []*storage) {
	for _, s := range d.live {
		if s.owner.Value() == nil {
			dead = append(dead, s)
		}
	}
	slices.SortFunc(dead, bySerial)
	return dead
}

func bySerial(a, b *storage) int { return cmp.Compare(a.serial, b.serial) }

// collectIfDue may unlock the engine meanwhile. Other goroutines wait here until the collection is over, or
// the garbage that they made meanwhile would count as needed, and each collection would come later than the last.
func (e *Engine) collectIfDue() {
	for e.collecting {
		_ = e.sleep(context.Background()) // no longer than its own collection would take
	}
	for _, d := range e.devices() {
		if now := d.level(); d.pacer.Due(now) && !d.pacer.Excused(now, d.retained()) {
			e.collectAlone()
		}
	}
}

func (e *Engine) collectAlone() {
	e.collecting = true
	defer func() {
		e.collecting = false
		e.wake()
	}()
	e.unlocked(e.collect)
}

// reclaim is what a heap does before it lets a request fail. The host's caches are no use to a GPU, which may be about to spill into them.
func (d *deviceState) reclaim() {
	d.engine.collect()
	if d.OnHost {
		d.engine.emptyCaches()
	} else {
		d.heap.EmptyCache()
	}
}

func (d *deviceState) level() memory.Level {
	if len(d.live) == 0 {
		return memory.Level{}
	}
	return memory.Level{Values: len(d.live), Bytes: d.heap.Stats().Allocated}
}

// retained is the part of the level that only Retain keeps, as a tape does. That is no garbage.
func (d *deviceState) retained() (level memory.Level) {
	for _, s := range d.live {
		if v := s.owner.Value(); v != nil && v.retained && v.holds <= 0 {
			level.Values, level.Bytes = level.Values+1, level.Bytes+s.bytes
			if d.tally != nil {
				level.Bytes += s.extra()
			}
		}
	}
	return level
}

// values lists what is live on a device, and frees what has been collected.
func (d *deviceState) values() (values []*Value) {
	for _, s := range slices.Clone(d.live) {
		if v := s.owner.Value(); v != nil {
			values = append(values, v)
		} else {
			s.release()
		}
	}
	return values
}
