package engine

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/petermattis/goid"
)

// interruption is how a goroutine hears of an interrupt. Both parts may be nil.
type interruption struct {
	deadline func() context.Context
	poll     func()
}

// OnPoll says how the goroutine looks for an interrupt. If there is one, poll should give up its pending work and end it.
func (p *Pool) OnPoll(poll func()) { p.poll = poll }

// OnWait gives the context whose end makes the goroutine give up a long job. It then polls.
func (p *Pool) OnWait(deadline func() context.Context) { p.deadline = deadline }

func (p *Pool) context() context.Context {
	if p.deadline == nil {
		return context.Background()
	}
	return p.deadline()
}

// Poll is for a long loop in compiled code. It may end the goroutine.
func (p *Pool) Poll() {
	if p.poll != nil {
		p.poll()
	}
}

// Poller returns the Poll of the calling goroutine's pool, for a job that starts now. It does nothing
// on other goroutines, nor at first: a short job is better finished, and with it the loop's iteration.
func Poller() func() {
	const shortJob = 100 * time.Millisecond
	pool, id, start := currentPool(), goid.Get(), time.Now()
	return func() {
		if goid.Get() == id && time.Since(start) > shortJob {
			pool.Poll()
		}
	}
}

// Discard gives up the work that the goroutine has asked for since its last flush, as if that had failed.
func (p *Pool) Discard() {
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	failInterrupted(p.takeTargets(nil))
	p.noteFlush(true)
}

// failInterrupted spares the values that another goroutine's flush is computing.
func failInterrupted(values []*Value) {
	for _, v := range values {
		if v.recipe != nil && v.claim == nil {
			v.fail(&UncomputedError{&ComputeError{v.origin, ErrInterrupted}})
		}
	}
}

// do runs f with the engine locked. If f was interrupted it then polls, which may end the goroutine.
func (p *Pool) do(f func() error) error {
	err := p.engine.locked(f)
	if err != nil && errors.Is(err, ErrInterrupted) {
		p.Poll()
	}
	return err
}

func (e *Engine) locked(f func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return f()
}

// Aside runs f, which only shows values, on a goroutine and in a pool of its own, and returns what it panics with.
// A failure there does not count against the caller, whose assignments would be undone. An interrupt stops both.
func Aside(f func()) (failure any) {
	caller := currentPool()
	deadline := caller.context()
	var running sync.WaitGroup
	running.Go(func() {
		defer func() { failure = recover() }()
		p := caller.engine.openPool()
		defer p.Close()
		defer p.Drain(0)
		p.showing = true
		p.OnWait(func() context.Context { return deadline })
		p.OnPoll(func() {
			if deadline.Err() != nil {
				runtime.Goexit()
			}
		})
		f()
	})
	running.Wait()
	if deadline.Err() != nil {
		caller.Poll()
		return ErrInterrupted
	}
	return failure
}
