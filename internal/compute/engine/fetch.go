package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// An arrival says how a value came back from the host, until a flush has read it.
type arrival uint8

const (
	notFetched arrival = iota
	demanded
	prefetched
	paced // prefetched for a cycle
)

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
		r.prefetch(interrupt) // so that the bus has more to do when this arrives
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
