package engine

import (
	"context"
	"errors"

	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// libraryRoom is the first guess at what a library lacks, which it does not tell.
const libraryRoom = 64 * units.MiB

// A reservation gets memory for one job, without the lock.
type reservation struct {
	interrupt context.Context
	// evicts says that the job has the spiller's turn.
	evicts bool
	// need is all that the job must have on the main device at once. Nothing is evicted for a job that could never fit.
	need int64
}

func (r reservation) allocate(d *deviceState, bytes int64, label memory.Label) (b memory.Block, err error) {
	if !r.evicts || d.heap.Location() != memory.OnDevice {
		return d.heap.Allocate(bytes, label)
	}
	// Emptying the cache waits for the device, and the loop's next iteration would only fill it again.
	// So that is put off if the next value to be evicted leaves a block of the right size.
	terms := alloc.Terms{KeepCache: true}
	err = r.withRoom(d, bytes, func() (err error) {
		b, err = d.heap.TryAllocate(bytes, label, terms)
		if errors.Is(err, alloc.ErrExhausted) && terms.KeepCache && !r.willFree(d, bytes, err) {
			b, err = d.heap.TryAllocate(bytes, label, alloc.Terms{})
		}
		terms.KeepCache = false
		return err
	})
	return b, err
}

// willFree reports whether the next eviction would meet a request that has been refused.
func (r reservation) willFree(d *deviceState, bytes int64, refusal error) bool {
	e := d.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	victim := e.nextVictim()
	return e.covers(refusal) && victim != nil && alloc.Share(victim.block.Bytes) == alloc.Share(alloc.Rounded(bytes))
}

// forLibrary runs an attempt in which a library may ask the driver for memory. That can come after the
// point of no return, so it evicts whether or not the cell is under pressure.
func (r reservation) forLibrary(d *deviceState, attempt func() error) error {
	err := d.heap.WithRoom(0, attempt)
	if err == nil || !d.maySpill(err) {
		return err
	}
	return r.withRoom(d, 0, func() error {
		d.heap.EmptyCache()
		return attempt()
	})
}

// withRoom is Heap.WithRoom that evicts for as long as that helps.
func (r reservation) withRoom(d *deviceState, bytes int64, attempt func() error) error {
	e := d.engine
	for guess := int64(libraryRoom); ; guess = min(2*guess, MaxElements) {
		refusal := attempt()
		if !errors.Is(refusal, alloc.ErrExhausted) {
			return refusal
		}
		room, stats := d.heap.Room(refusal), d.heap.Stats()
		missing := max(alloc.Share(bytes)-max(room-stats.Reserved, 0), 1)
		if bytes == 0 {
			missing = min(guess, stats.Allocated)
		}
		covered := d.maySpill(refusal)
		if covered && r.need > room {
			return d.heap.Shortage(bytes, refusal)
		}
		var relieved bool
		var err error
		if covered {
			relieved, err = r.relieve(e, missing, refusal)
		}
		if err != nil {
			return err
		}
		if !relieved {
			return e.blameHost(d.heap.WithRoom(bytes, attempt))
		}
	}
}

// maySpill is covers for a caller without the lock.
func (d *deviceState) maySpill(err error) bool {
	e := d.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	return d == e.main && e.covers(err)
}

// relieve collects if that is due, and otherwise evicts. It reports whether to try again.
func (r reservation) relieve(e *Engine, missing int64, refusal error) (bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.press()
	s := &e.spill
	s.traffic.OverLimit = errors.Is(refusal, alloc.ErrLimit)
	if s.traffic.Out >= s.collectAt {
		before := e.main.level().Bytes
		e.unlocked(e.collect)
		if e.main.level().Bytes <= before-missing { // so it is worth trying first next time too
			return true, nil
		}
		s.collectAt = s.traffic.Out + memory.CollectAgainAfter(before)
	}
	return e.evict(r.interrupt, missing, r.evicts)
}

// blameHost adds to a shortage that the host could take no more.
func (e *Engine) blameHost(err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if shortage, ok := errors.AsType[*memory.OutOfMemoryError](err); ok && e.spill.refused > 0 {
		shortage.HostFull, shortage.Spilled = true, e.parking.heap.Stats().Allocated
	}
	return err
}

// shrinkTo evicts until the main device's values fit under a limit, and sets it.
func (e *Engine) shrinkTo(interrupt context.Context, limit int64) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.press()
	return e.spilling(interrupt, func(bool) error {
		if err := e.admit(interrupt); err != nil {
			return err
		}
		heap := e.main.heap
		return e.perform(interrupt, &task{run: func(context.Context) error {
			for {
				refusal := heap.SetLimit(limit)
				if refusal == nil {
					return nil
				}
				stats := heap.Stats()
				relieved, err := reservation{interrupt: interrupt, evicts: true}.relieve(e, stats.Reserved-stats.Cached-limit, alloc.ErrLimit)
				if err != nil {
					return err
				}
				if !relieved {
					return errors.Join(refusal, errors.New("the host has no room to spill the rest"))
				}
			}
		}}, 0)
	})
}
