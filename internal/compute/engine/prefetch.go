package engine

import (
	"context"
	"math"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// A prefetcher brings values back before a flush asks for them.
type prefetcher struct {
	lastFetch    int64 // the flushes before the latest one that read a fetched value
	mispredicted bool  // a value was evicted again unread, so there is no more prefetching in this cell
	// streaming says that a value has come back, been read and been dropped again, as the parts of a data set are.
	streaming bool
	cycles    map[*memory.Site]*cycle
}

// prefetch starts to bring back as many bytes as the run has had fetched, if it can tell which come next.
// It precedes the run's launches, so that the copies overlap those.
func (r *run) prefetch(interrupt context.Context) {
	e := r.engine
	s := &e.spill
	low, high, bytes := int64(math.MaxInt64), int64(0), int64(0)
	var site *memory.Site
	for _, v := range r.values {
		read := v.storage
		notAskedFor := v.isParked() && !v.isArriving()
		if read == nil || read.followed || s.mispredicted || notAskedFor {
			continue
		}
		read.followed = true
		fetched := read.arrival != notFetched || v.isArriving()
		if !e.keepPace(interrupt, read) && fetched {
			low, high, bytes, site = min(low, read.use.Order), max(high, read.use.Order), bytes+read.block.Bytes, read.use.Site
		}
	}
	if bytes == 0 {
		return
	}
	lead := s.flushes - s.lastFetch
	s.lastFetch = s.flushes
	likely := func(parked *storage) bool {
		return parked.canStart() && (parked.use.Site == site || parked.use.Recurs())
	}
	e.fetchAhead(interrupt, s.sequence.Next(low, high, likely), bytes, prefetched, func() *storage {
		victim := e.victimBeyond(2 * lead)
		if victim == nil || victim.backup != nil || s.streaming && memory.WorthABuffer(victim.block.Bytes, e.parking.liveBytes) {
			return victim
		}
		return nil
	})
}

// victimBeyond is the next victim, or nil if that is wanted within some flushes.
func (e *Engine) victimBeyond(flushes int64) *storage {
	if victim := e.nextVictim(); victim != nil && victim.distance(e.spill.flushes) > flushes {
		return victim
	}
	return nil
}

func (s *storage) canStart() bool { return !s.released && !s.moving }

// fetchAhead starts to bring back the first of some parked values, up to about that many bytes.
// Where there is no room for one, victim names the value to make way, or gives nil.
func (e *Engine) fetchAhead(interrupt context.Context, parked []*storage, bytes int64, how arrival, victim func() *storage) {
	var copies []backgroundCopy
	for _, from := range parked {
		v := from.owner.Value()
		if v == nil || bytes < from.block.Bytes/2 {
			break
		}
		b, ok := e.spareRoom(interrupt, from.block, victim)
		if !ok || v.storage != from || from.moving {
			e.main.free(b)
			break
		}
		copies, bytes = append(copies, e.prefetchOf(v, b, how)), bytes-b.Bytes
		from.pin() // since finding room for the next unlocks the engine
		defer from.unpin()
	}
	e.startCopies(copies)
}

// spareRoom gets a block like a parked one, at the price of one eviction at most.
func (e *Engine) spareRoom(interrupt context.Context, like memory.Block, choose func() *storage) (b memory.Block, ok bool) {
	heap := e.main.heap
	var err error
	try := func() { b, err = heap.TryAllocate(like.Bytes, like.Label, alloc.Terms{KeepCache: true}) }
	e.unlocked(try)
	if !e.covers(err) {
		return b, err == nil
	}
	victim := choose()
	if victim == nil || victim.block.Bytes < like.Bytes/2 || !e.tryEvicting(interrupt, victim) {
		return b, false
	}
	e.unlocked(try)
	return b, err == nil
}

// tryEvicting waits for a value's backup, and drops it, unless it is used meanwhile or the copy fails.
func (e *Engine) tryEvicting(interrupt context.Context, s *storage) bool {
	chosen := victim{storage: s, order: s.use.Order}
	if s.backup == nil && !s.moving && e.spill.evictable(chosen) {
		e.startCopies([]backgroundCopy{e.backupOf(s)})
	}
	for s.moving {
		if e.sleep(interrupt) != nil {
			return false
		}
	}
	if s.backup == nil || !e.spill.evictable(chosen) {
		return false
	}
	e.drop(s)
	return true
}

func (e *Engine) prefetchOf(v *Value, b memory.Block, how arrival) backgroundCopy {
	from, source, d := v.storage, v.storage.block, e.main
	from.countSpilled(-source.Bytes) // or else a slow bus would quicken the pace
	pins := e.spill.streaming && e.claimPinning(source)
	return backgroundCopy{
		from: from,
		run: func(ctx context.Context, c device.Copier) error {
			if e.fork != nil {
				return nil
			}
			if pins { // which takes no longer than the copy that it spares
				c.Pin(mappingOf(source))
			}
			return e.trace.Load().copy(source.Origin, memory.OnDevice, source.Bytes, func() error {
				return c.Upload(ctx, b.Address, hostBytes(source.Address, source.Bytes))
			})
		},
		done: func(err error) {
			from.countSpilled(source.Bytes)
			if err == nil && v.storage == from {
				e.arrive(v, b, how)
			} else {
				d.free(b) // whoever needs the value fetches it, and gets the error
			}
		},
	}
}
