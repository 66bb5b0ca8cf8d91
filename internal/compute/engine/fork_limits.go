package engine

import (
	"cmp"
	"errors"

	"gokernel/internal/compute/planner"
	"gokernel/internal/memory"
)

// This file has what an estimate does at the bounds of its memory.

// Squeeze makes the fork a trial of how little memory would do. Its limit rises only when a collection and
// the most frugal layout leave too little room. It is called before the fork is used.
func (f *Fork) Squeeze(limit int64) {
	f.squeezed = true
	f.main.tally.Squeeze(limit)
}

// Confine makes the fork a trial of one limit, on a device with any amount of room. It is called before the fork is used.
func (f *Fork) Confine(limit int64) { f.main.tally.Confine(limit) }

// firstOptions are those of the first layout that a flush tries.
func (e *Engine) firstOptions() planner.Options {
	if e.fork != nil && e.fork.squeezed {
		return planner.Options{Reckless: true}
	}
	return planner.Usual
}

// retryUnbounded lifts the bounds of an estimate that has run out of memory, and then calls retry. Otherwise it does nothing.
func (e *Engine) retryUnbounded(err error, at memory.Origin, retry func()) {
	shortage, ok := errors.AsType[*memory.OutOfMemoryError](err)
	if e.fork == nil || !ok {
		return
	}
	tally := e.main.tally
	if shortage.OnHost {
		tally = e.host.tally
	}
	if shortage.HostFull && !tally.Overflowed() {
		e.trial.noteHostFull()
	}
	if tally.Overflow(at) {
		retry()
		tally.Settle()
	}
}

// hopeless reports whether an estimate would run out of memory even with no work areas. That spares it asking a library for ever smaller ones.
func (r *run) hopeless() bool {
	f := r.engine.fork
	if f == nil {
		return false
	}
	stats, room := f.main.heap.Stats(), f.backends[f.main].Room()
	needed := stats.Allocated
	for i, s := range r.layout.Slots {
		if s.Existing || r.values[s.First].host {
			continue
		}
		needed -= r.blocks[i].Bytes
		if !s.IsWork {
			needed += s.Bytes
		}
	}
	return needed > min(cmp.Or(stats.Limit, room), room)
}

// noteFlush follows a flush, while that still has all its memory.
func (f *Fork) noteFlush(r *run) {
	if _, more := r.layout.Frugal(); more {
		f.main.tally.Loosen()
	}
	for _, source := range r.sources {
		f.findings.ReadExtrapolated = f.findings.ReadExtrapolated || source.storage != nil && source.storage.extra() > 0
	}
	f.trial.noteFlush(r)
}
