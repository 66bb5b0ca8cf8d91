package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// Evicting has two parts. A backup copies a value to the host, in the background. Dropping then frees its
// device memory, at once. Values never change, so one that returns keeps its backup, and is dropped again for free.

// rankingShare is the part of a ranking that is used before the next is made, which keeps the cost of each eviction level.
const rankingShare = 32

// victims ranks the main device's values for eviction.
type victims struct {
	ranked    []victim // the next to go first
	quota     int      // how many more may go before they are ranked again
	rankedAt  int64    // the flushes before that
	ahead     bool     // whether backups have been started ahead of need since
	refused   int64    // the size of a backup that the host had no room for, or 0
	broken    error    // of a copy that has failed for another reason
	collectAt int64    // the traffic at which a shortage next collects
}

type victim struct {
	*storage
	order    int64 // of its use when it was ranked
	priority int64
}

func (s *storage) distance(now int64) int64 {
	switch {
	case s.unreachable:
		return s.use.Unreachable()
	case s.arrival != notFetched:
		return now - s.arrivedAt
	}
	return s.use.Distance(now)
}

// evictable reports whether no job is using s, other than its own backup, and whether the host may have room for it.
func (s *spiller) evictable(v victim) bool {
	switch {
	case v.released || v.use.Order != v.order:
		return false
	case v.moving:
		return v.pins == 1
	}
	return v.pins == 0 && (v.backup != nil || s.refused == 0 || v.block.Bytes < s.refused)
}

func (e *Engine) rank() {
	s := &e.spill
	s.ranked = nil
	for _, resident := range e.main.live {
		priority := memory.Priority(resident.distance(s.flushes), resident.backup != nil || resident.moving)
		if v := (victim{resident, resident.use.Order, priority}); s.evictable(v) {
			s.ranked = append(s.ranked, v)
		}
	}
	slices.SortFunc(s.ranked, func(a, b victim) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.order, b.order))
	})
	s.quota, s.rankedAt, s.ahead = len(s.ranked)/rankingShare+1, s.flushes, false
}

// nextVictim returns nil if nothing can be evicted.
func (e *Engine) nextVictim() *storage {
	s := &e.spill
	for len(s.ranked) > 0 && !s.evictable(s.ranked[0]) {
		s.ranked = s.ranked[1:]
	}
	stale := s.flushes != s.rankedAt && (s.quota <= 0 || len(s.ranked) < rankingShare)
	if len(s.ranked) == 0 || stale {
		e.rank()
	}
	if len(s.ranked) == 0 {
		return nil
	}
	return s.ranked[0].storage
}

// evict frees about that many bytes, and reports whether it has freed any. It is called by a job, with
// the lock. If that job has the turn, it also waits for the values that other jobs are using.
func (e *Engine) evict(interrupt context.Context, missing int64, hasTurn bool) (relieved bool, err error) {
	s := &e.spill
	s.refused, s.broken = 0, nil
	ahead := memory.WriteAhead(missing, e.main.level().Bytes, s.traffic.Out)
	var freed int64
	var written bool
	for freed < missing && err == nil {
		switch victim := e.nextVictim(); {
		case s.broken != nil:
			return false, fmt.Errorf("spilling to the host: %w", s.broken)
		case victim == nil && freed > 0:
			return true, nil
		case victim == nil && s.refused > 0 && e.dropBackups():
			s.refused = 0
		case victim == nil && hasTurn && e.jobs > 1:
			return true, e.sleep(interrupt) // and whatever that job has freed may be enough
		case victim == nil:
			return false, nil
		case victim.moving:
			err = e.sleep(interrupt)
		case victim.backup == nil && victim.owner.Value() != nil:
			e.backUp(missing-freed, ahead)
		default:
			freed, written = freed+victim.block.Bytes, written || !victim.use.Fetched
			e.drop(victim)
		}
	}
	if written && err == nil && !s.ahead {
		s.ahead = true
		e.backUp(0, ahead)
	}
	return freed > 0, err
}

// backUp starts to copy the first victims: some bytes that are needed now, and some more ahead of need.
func (e *Engine) backUp(needed, ahead int64) {
	const imminent = 2 // flushes. What a loop is working on is not worth copying ahead.
	s := &e.spill
	var copies []backgroundCopy
	var bytes int64
	for _, v := range s.ranked {
		if bytes >= needed+ahead || bytes >= needed && v.priority <= imminent {
			break
		}
		if !s.evictable(v) {
			continue
		}
		bytes += v.block.Bytes
		if v.backup == nil && !v.moving {
			copies = append(copies, e.backupOf(v.storage))
		}
	}
	e.startCopies(copies)
}

func (e *Engine) backupOf(from *storage) backgroundCopy {
	s, host, source := &e.spill, e.parking, from.block
	policy := s.policy
	var b memory.Block
	return backgroundCopy{
		from: from,
		run: func(ctx context.Context, c device.Copier) (err error) {
			terms := alloc.Terms{Limit: func() int64 { return policy.HostRoom(host.Usage(), host.heap.Stats().Reserved) }}
			if b, err = host.heap.TryAllocate(source.Bytes, source.Label, terms); err != nil || e.fork != nil {
				return err
			}
			return e.trace.Load().copy(source.Origin, memory.Parked, source.Bytes, func() error {
				return c.Download(ctx, hostBytes(b.Address, source.Bytes), source.Address)
			})
		},
		done: func(err error) {
			switch {
			case err == nil:
				s.noteMoved(&s.traffic.Out, from)
			case b.Bytes == 0 && errors.Is(err, alloc.ErrExhausted):
				s.refused = min(cmp.Or(s.refused, source.Bytes), source.Bytes)
			case !errors.Is(err, context.Canceled):
				s.broken = err
			}
			if err == nil && !from.released {
				from.keep(&storage{device: host, block: b})
			} else {
				host.free(b)
			}
		},
	}
}

// drop frees the device memory of a value that has a backup, or that is garbage.
func (e *Engine) drop(victim *storage) {
	s := &e.spill
	s.quota--
	s.mispredicted = s.mispredicted || victim.arrival == prefetched
	if victim.arrival == paced { // as the end of the loop always leaves some, this says nothing of the cell's other loops
		s.cycleOf(victim.use.Site).mispredicted = true
	}
	s.streaming = s.streaming || victim.use.Fetched && victim.use.Order > s.cellStart && victim.arrival == notFetched
	v, backup := victim.owner.Value(), victim.backup
	if v == nil {
		victim.release()
		return
	}
	backup.released, backup.spilled = false, true
	e.parking.adopt(v, backup)
	s.sequence.Prune(len(e.parking.live), func(parked *storage) bool { return parked.released })
	s.sequence.Add(backup.use.Order, backup)
	e.pinIfReused(backup)
}

// dropBackups gives up the host's copies of values that are on the device, and reports whether there were any.
func (e *Engine) dropBackups() bool {
	if e.spill.backupBytes == 0 {
		return false
	}
	for _, resident := range e.main.live {
		resident.keep(nil)
	}
	return true
}
