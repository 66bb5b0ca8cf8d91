package engine

import (
	"context"
	"fmt"
	"time"
)

const (
	// brief is the price below which a job runs on its caller's goroutine, and so to its end. Prices are rough,
	// and this one is small enough for the job to be short even so.
	brief = 10 * time.Millisecond
	// unpriced is the price of a job that may take any time, such as compiling.
	unpriced = time.Hour
	// lastChance is how long an interrupted job gets to finish after all.
	lastChance = 50 * time.Millisecond
	// stopping is how long it then gets to stop and free its memory, before the caller leaves it behind.
	stopping = 100 * time.Millisecond
)

// A job is something slow: compiling, computing, copying or waiting.
type job interface {
	// work runs without the engine's lock.
	work(context.Context) error
	// end follows it, with the lock.
	end(error)
	// abandon is called with the lock, after an interrupt. It reports false if the job has to go on.
	abandon() bool
}

// perform does a job, with the engine unlocked meanwhile. The caller has seen that it is not exclusive.
//
// An interrupt ends the wait whatever the job is doing. The error is then ErrInterrupted, or nil if the job goes on in the background.
func (e *Engine) perform(interrupt context.Context, j job, price time.Duration) error {
	e.jobs++
	return e.supervise(interrupt, j, price, true)
}

// supervise is perform for a job that may not be counted, because it touches no device.
func (e *Engine) supervise(interrupt context.Context, j job, price time.Duration, counted bool) error {
	if price < brief || interrupt.Done() == nil || e.fork != nil {
		e.mu.Unlock()
		err := attempt(context.Background(), j)
		e.mu.Lock()
		return e.finish(j, err, counted)
	}
	return e.superviseAside(interrupt, j, counted)
}

func (e *Engine) superviseAside(interrupt context.Context, j job, counted bool) error {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	var result error
	var leftOver int
	go func() {
		defer cancel()
		failure := attempt(ctx, j)
		e.mu.Lock()
		defer e.mu.Unlock()
		result = e.finish(j, failure, counted)
		e.leftOver -= leftOver
		close(ended)
	}()
	e.unlocked(func() {
		select {
		case <-ended:
		case <-interrupt.Done():
			waitFor(ended, lastChance)
		}
	})
	select {
	case <-ended:
		return result
	default:
	}
	leftOver = 1
	e.leftOver += leftOver
	if !j.abandon() {
		return nil
	}
	cancel()
	e.unlocked(func() { waitFor(ended, stopping) })
	return ErrInterrupted
}

func waitFor(done <-chan struct{}, most time.Duration) {
	select {
	case <-done:
	case <-time.After(most):
	}
}

// attempt turns a panic into an error, so that the job still ends, and on its own goroutine does not end the process.
func attempt(ctx context.Context, j job) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = value
		default:
			err = fmt.Errorf("%v", value)
		}
	}()
	return j.work(ctx)
}

func (e *Engine) finish(j job, err error, counted bool) error {
	j.end(err)
	if counted {
		e.jobs--
		e.wake()
	}
	return err
}

// sleep unlocks the engine until some job has ended.
func (e *Engine) sleep(interrupt context.Context) (err error) {
	if e.changed == nil {
		e.changed = make(chan struct{})
	}
	changed := e.changed
	e.unlocked(func() {
		select {
		case <-changed:
		case <-interrupt.Done():
			err = ErrInterrupted
		}
	})
	return err
}

func (e *Engine) wake() {
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

// admit waits until jobs may start.
func (e *Engine) admit(interrupt context.Context) (err error) {
	for e.exclusive && err == nil {
		err = e.sleep(interrupt)
	}
	return err
}

// withPins runs f, which pins memory and may unlock the engine. The device is not given back meanwhile.
// The caller has seen that the engine is not exclusive.
func (e *Engine) withPins(f func()) {
	e.pinning++
	defer func() {
		e.pinning--
		e.wake()
	}()
	f()
}

// A task is a job made of two functions, which can always be abandoned. Then done gets ErrInterrupted.
type task struct {
	run       func(context.Context) error
	done      func(error) // may be nil
	abandoned bool
}

func (t *task) work(ctx context.Context) error { return t.run(ctx) }

func (t *task) end(err error) {
	if t.abandoned {
		err = ErrInterrupted
	}
	if t.done != nil {
		t.done(err)
	}
}

func (t *task) abandon() bool {
	t.abandoned = true
	return true
}
