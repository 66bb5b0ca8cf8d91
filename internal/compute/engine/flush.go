package engine

import (
	"context"
	"errors"
	"slices"
)

// Flush queues the work for every pending value that the goroutine has held. If that fails, none of them is
// ever computed, and the error is a *ComputeError.
func Flush() error { return currentPool().Flush() }

// Flush is the package's Flush, for a caller that has its pool at hand.
func (p *Pool) Flush() error {
	return p.do(func() error { return p.flush(request{}) })
}

// Finish is Flush for work that is better done late than given up, such as the rest of an iteration.
// After an interrupt it goes on in the background, unless it would take many seconds.
func (p *Pool) Finish() error {
	return p.do(func() error { return p.flush(request{finish: true}) })
}

// Compute is Flush that computes v too.
func Compute(v *Value) error {
	p := currentPool()
	return p.do(func() error { return p.ready(p.engine.own(v)) })
}

// ready computes v, and waits until a job may read it.
func (p *Pool) ready(v *Value) error {
	interrupt := p.context()
	for v.err == nil {
		if interrupt.Err() != nil {
			return ErrInterrupted
		}
		if err := p.flush(request{wanted: v}); err != nil {
			return err
		}
		if v.claim == nil && !p.engine.exclusive {
			break
		}
		if err := p.engine.sleep(interrupt); err != nil {
			return err
		}
	}
	return v.err
}

// A request is what a flush is asked for.
type request struct {
	held   []*Value // the pool's pending values
	wanted *Value   // another to compute, or nil
	part   []*Value // in place of those, the first values of a larger request
	// expendable are values of which a use ends if the flush succeeds: the pool's saved ones, and those that the caller replaces.
	expendable [2][]*Value
	finish     bool
	evicts     bool // it has the spiller's turn
}

func (p *Pool) flush(req request) error {
	var room [16]*Value
	req.held, req.expendable[0] = p.takeTargets(room[:0]), p.expendable()
	if len(req.held) == 0 && (req.wanted == nil || req.wanted.recipe == nil) {
		p.noteFlush(false)
		return nil
	}
	e, interrupt := p.engine, p.context()
	err := e.spilling(interrupt, func(evicts bool) error {
		if req.evicts = evicts; evicts {
			return e.computeInParts(interrupt, &req)
		}
		return e.compute(interrupt, &req)
	})
	failure, failed := err.(*ComputeError) //nolint:errorlint // compute does not wrap one
	if failed {
		e.retryUnbounded(failure, failure.Origin, func() { err = e.compute(interrupt, &req) })
		failure, failed = errors.AsType[*ComputeError](err)
	}
	if failed {
		for _, v := range append(req.held, req.wanted) {
			if v != nil && v.recipe != nil && v.claim == nil {
				v.fail(&UncomputedError{failure})
			}
		}
	} else if err != nil {
		failInterrupted(req.held)
	}
	if err == nil {
		p.accumulation.noteLayout(e.latest)
	}
	p.noteFlush(err != nil)
	return err
}

// takeTargets appends the pending values that the goroutine has held since its last flush, and that are still held.
func (p *Pool) takeTargets(targets []*Value) []*Value {
	for _, v := range p.awaited {
		v.awaitedBy = nil
		if v.isPendingResult() {
			targets = append(targets, v)
		}
	}
	clear(p.awaited)
	p.awaited = p.awaited[:0]
	return targets
}

// compute returns a *ComputeError, ErrInterrupted or nil.
func (e *Engine) compute(interrupt context.Context, req *request) error {
	e.collectIfDue()
	r := e.takeRepeated(req)
	if r != nil {
		r.layout = e.plans.FindAgain(&r.graph)
	} else {
		r = e.takeSpare()
		if err := r.begin(interrupt, req); err != nil || len(r.values) == 0 {
			return err
		}
		r.layout = e.plans.Find(&r.graph)
	}
	r.progress = progress{finish: req.finish, reservation: reservation{interrupt: interrupt, evicts: req.evicts}}
	price := unpriced
	if r.layout != nil {
		price = r.layout.Price
	}
	err := e.perform(interrupt, r, price)
	if !r.abandoned && !r.detached {
		e.latest = r.layout
		e.keepSpare(r)
	}
	return err
}

// begin gathers and claims the request's values, once no other flush has any of them and none is parked.
func (r *run) begin(interrupt context.Context, req *request) error {
	e := r.engine
	for {
		busy, failure := r.gather(req)
		var err error
		switch {
		case failure != nil:
			return failure
		case busy || e.exclusive:
			err = e.sleep(interrupt)
		case slices.ContainsFunc(r.values, (*Value).isParked):
			e.withPins(func() { err = r.fetchInputs(interrupt, req.evicts) })
		default:
			r.claim()
			return nil
		}
		if err != nil {
			return err
		}
	}
}
