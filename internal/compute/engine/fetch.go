package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// An arrival says how a value came back from the host, until a flush has read it.
type arrival uint8

const (
	notFetched arrival = iota
	demanded
	prefetched
)

// A prefetcher brings values back before a flush asks for them.
type prefetcher struct {
	lastFetch    int64 // the flushes before the latest one that read a fetched value
	mispredicted bool  // a value was evicted again unread, so there is no more prefetching in this cell
}

// fetchInputs brings back the parked values that the run reads. It pins the others meanwhile, so that they do not make way.
func (r *run) fetchInputs(interrupt context.Context, evicts bool) error {
	e, res := r.engine, reservation{interrupt: interrupt, evicts: evicts}
	var pinned []*storage
	defer func() {
		for _, s := range pinned {
			s.unpin()
		}
	}()
	pin := func(v *Value) {
		if v.storage != nil && v.storage.device == e.main {
			v.storage.pin()
			pinned = append(pinned, v.storage)
		}
	}
	for _, v := range r.values {
		if v.storage != nil && !v.host {
			res.need += alloc.Share(v.storage.block.Bytes)
			pin(v)
		}
	}
	if evicts && slices.ContainsFunc(r.values, (*Value).isArriving) {
		r.prefetch() // so that the bus has more to do when this arrives
	}
	for _, reader := range r.values {
		for _, input := range reader.inputs {
			if !input.isParked() {
				continue
			}
			if err := e.fetch(res, input); err != nil {
				return interruptedOr(&ComputeError{reader.origin, err})
			}
			pin(input)
		}
	}
	return nil
}

func (v *Value) isArriving() bool { return v.isParked() && v.storage.moving }

// fetch brings a parked value back to the main device. If there is no room it stays parked.
func (e *Engine) fetch(res reservation, v *Value) error {
	for v.isArriving() {
		if err := e.sleep(res.interrupt); err != nil {
			return err
		}
	}
	if !v.isParked() {
		return nil
	}
	from := v.storage
	write := from.copier(v.bytes())
	if from.spilled {
		upload := write
		write = func(ctx context.Context, to *deviceState, address alloc.Address) error {
			return e.timed(func() error { return upload(ctx, to, address) })
		}
	}
	err := e.fill(res, v, from, write, func(b memory.Block) { e.arrive(v, b, demanded) })
	if err != nil && !errors.Is(err, ErrInterrupted) {
		return fmt.Errorf("a parked tensor could not come back, and is still safe on the host: %w", err)
	}
	if err == nil && !e.spill.pressed {
		e.unlocked(e.parking.heap.EmptyCache)
	}
	return err
}

// arrive gives a parked value its copy on the device. Under pressure, the host's stays as a backup.
func (e *Engine) arrive(v *Value, b memory.Block, how arrival) {
	s, from := &e.spill, v.storage
	from.pin()
	defer from.unpin()
	e.main.give(v, b)
	v.storage.use.Fetched, v.storage.arrival, v.storage.arrivedAt = true, how, s.flushes
	v.storage.followed, from.followed = from.followed, false
	s.sequence.Remove(from.use.Order)
	if from.spilled {
		s.noteMoved(&s.traffic.In, from)
	}
	if s.pressed {
		v.storage.keep(from)
	}
}

// prefetch starts to bring back as many bytes as the run has had fetched, if it can tell which come next.
// It precedes the run's launches, so that the copies overlap those.
func (r *run) prefetch() {
	e := r.engine
	s := &e.spill
	low, high, bytes := int64(math.MaxInt64), int64(0), int64(0)
	var site *memory.Site
	for _, v := range r.values {
		if read := v.storage; read != nil && !read.followed && (read.arrival != notFetched || v.isArriving()) {
			read.followed = true
			low, high, bytes, site = min(low, read.use.Order), max(high, read.use.Order), bytes+read.block.Bytes, read.use.Site
		}
	}
	if bytes == 0 || s.mispredicted {
		return
	}
	lead := s.flushes - s.lastFetch
	s.lastFetch = s.flushes
	likely := func(parked *storage) bool {
		return !parked.released && !parked.moving && (parked.use.Site == site || parked.use.Recurs())
	}
	var copies []backgroundCopy
	for _, from := range s.sequence.Next(low, high, likely) {
		v := from.owner.Value()
		if v == nil || bytes < from.block.Bytes/2 {
			break
		}
		b, ok := e.spareRoom(from.block, lead)
		if !ok || v.storage != from {
			e.main.free(b)
			break
		}
		copies, bytes = append(copies, e.prefetchOf(v, b)), bytes-b.Bytes
		from.pin() // since finding room for the next unlocks the engine
		defer from.unpin()
	}
	e.startCopies(copies)
}

// spareRoom gets a block like a parked one without waiting, for use in that many flushes. It only drops
// a value that has a backup, and that is wanted much later.
func (e *Engine) spareRoom(like memory.Block, lead int64) (b memory.Block, ok bool) {
	heap := e.main.heap
	var err error
	try := func() { b, err = heap.TryAllocate(like.Bytes, like.Label, alloc.Terms{KeepCache: true}) }
	e.unlocked(try)
	if !e.covers(err) {
		return b, err == nil
	}
	victim := e.nextVictim()
	if victim == nil || victim.backup == nil || victim.distance(e.spill.flushes) <= 2*lead || victim.block.Bytes < like.Bytes/2 {
		return b, false
	}
	e.drop(victim)
	e.unlocked(try)
	return b, err == nil
}

func (e *Engine) prefetchOf(v *Value, b memory.Block) backgroundCopy {
	from, source, d := v.storage, v.storage.block, e.main
	return backgroundCopy{
		from: from,
		run: func(ctx context.Context, c device.Copier) error {
			if e.fork != nil {
				return nil
			}
			return e.trace.Load().copy(source.Origin, memory.OnDevice, source.Bytes, func() error {
				return c.Upload(ctx, b.Address, hostBytes(source.Address, source.Bytes))
			})
		},
		done: func(err error) {
			if err == nil && v.storage == from {
				e.arrive(v, b, prefetched)
			} else {
				d.free(b) // whoever needs the value fetches it, and gets the error
			}
		},
	}
}
