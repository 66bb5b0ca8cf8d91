package rt

import (
	"errors"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"
	"weak"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/tape"
	"gokernel/internal/memory"
)

// This file is what iter.Pull is made of. Its functions take their handles as any, which is how lowered code holds them.

// A coroutine is a goroutine that runs only while a caller waits for it. It belongs to no cell, so an interrupt
// does not end it: the caller leaves, and the coroutine is held where it is until the next call.
type coroutine struct {
	g       *goroutine // nil until the first call
	handle  weak.Pointer[coroutineHandle]
	resumed chan struct{}
	yielded chan struct{} // closed at its end
	dropped chan struct{} // closed once nothing can call it again

	caller   atomic.Int64 // Go's id of the goroutine that is waiting for it, or 0
	callee   atomic.Pointer[coroutine]
	held     atomic.Pointer[chan struct{}] // closed by the next call
	stopping atomic.Bool

	// Only callers use these.
	midway bool // it has been resumed, and no caller has seen it yield
	done   bool
	cut    error // why it ended early, if compiled Go would have gone on. That must not pass for the end of the sequence.
}

// A coroutineHandle is reachable from next and stop, but not from the coroutine.
type coroutineHandle struct {
	actual *coroutine
	// An estimate could not take back the actual coroutine's progress, so it gets one of its own.
	estimated *coroutine
	estimate  weak.Pointer[pause]
}

// NewCoroutine gives the handle of a coroutine that has not started.
func NewCoroutine() any {
	h := &coroutineHandle{}
	h.actual = h.newCoroutine()
	return h
}

func (h *coroutineHandle) newCoroutine() *coroutine {
	return &coroutine{handle: weak.Make(h), resumed: make(chan struct{}, 1), yielded: make(chan struct{}, 1), dropped: make(chan struct{})}
}

func (h *coroutineHandle) coroutineFor(f *Frame) *coroutine {
	if f.Hook() == nil {
		return h.actual
	}
	if estimate := weak.Make(paused.Load()); h.estimated == nil || h.estimate != estimate {
		h.estimated, h.estimate = h.newCoroutine(), estimate
		h.estimated.done, h.estimated.cut = h.actual.done, h.actual.cut
	}
	return h.estimated
}

// Resume runs a coroutine until it yields, and reports false if it has ended instead.
// The first call starts body, which gets the argument for Yield.
func Resume(handle any, body func(self any)) bool {
	f, h := Innermost(), handle.(*coroutineHandle)
	defer runtime.KeepAlive(h)
	c := h.coroutineFor(f)
	if c.cut != nil {
		panic(c.cut)
	}
	if c.done {
		return false
	}
	f.Flush()
	defer c.claim()()
	if c.g == nil && !c.start(f, h, body) {
		return false
	}
	return c.takeTurn(f)
}

// StopCoroutine makes Yield return false, and waits for the coroutine's end.
func StopCoroutine(handle any) {
	f, h := Innermost(), handle.(*coroutineHandle)
	defer runtime.KeepAlive(h)
	c := h.coroutineFor(f)
	if c.done || c.g == nil {
		c.done = true
		return
	}
	defer c.claim()()
	c.done = true
	if c.midway && len(c.yielded) == 0 { // it might never reach a yield
		c.stopping.Store(true)
		Halt([]int{c.g.number}, 2)
		select {
		case <-c.yielded:
		case <-time.After(grace):
		}
		return
	}
	if c.midway {
		c.takeTurn(f)
	}
	c.stopping.Store(true)
	c.takeTurn(f)
}

// Yield gives the turn back to the caller, and reports whether the coroutine is to go on.
func Yield(self any) bool {
	f, c := Innermost(), self.(*coroutine)
	if c.stopping.Load() {
		return false
	}
	g := f.goroutine
	f.Flush()
	g.commit()
	if g.hook != nil {
		g.hook.Yield()
	}
	g.rest()
	c.yielded <- struct{}{}
	select {
	case <-c.resumed:
	case <-c.dropped: // Go would leave it waiting for ever, so no deferred call runs
		f.dropDeferred()
		runtime.Goexit()
	case <-g.next(g.brake.requested).Done():
		f.stop(false)
	}
	g.wake()
	return !c.stopping.Load()
}

// claim makes the calling goroutine the coroutine's caller.
func (c *coroutine) claim() (release func()) {
	if !c.caller.CompareAndSwap(0, goid.Get()) {
		panic("iter.Pull: next called again before yield")
	}
	return func() { c.caller.Store(0) }
}

// start reports false if the hook will have no more goroutines.
func (c *coroutine) start(f *Frame, h *coroutineHandle, body func(any)) bool {
	run := func(body func(any)) {
		defer tape.EnterCoroutine(&c.caller)()
		body(c)
	}
	g := detached.enrol(f.Here(), Call{reflect.ValueOf(run), []reflect.Value{reflect.ValueOf(body)}}, nil, f.Hook())
	if g == nil {
		return false
	}
	if g.hook != nil {
		g.hook.Coroutine(h.actual.g != nil)
	}
	g.program.Store(f.goroutine.program.Load())
	roster.Lock()
	c.g, c.midway, g.coroutine = g, true, c
	roster.Unlock()
	cleanup := runtime.AddCleanup(h, (*coroutine).drop, c)
	g.start(func() {
		cleanup.Stop() // it holds the cell's program, and so the handle if that is in a variable
		close(c.yielded)
	})
	return true
}

// takeTurn reports whether the coroutine has yielded. If it has failed, so does the caller.
func (c *coroutine) takeTurn(f *Frame) (yielded bool) {
	g := f.goroutine
	if outer := g.coroutine; outer != nil {
		outer.callee.Store(c)
		defer outer.callee.Store(nil)
	}
	c.g.program.Store(g.program.Load())
	c.release()
	if !c.midway {
		select {
		case c.resumed <- struct{}{}:
		default: // it has been halted, and left the last one unread
		}
		c.midway = true
	}
	g.rest()
	select {
	case _, yielded = <-c.yielded:
		g.wake()
	case <-f.cancelled():
		c.hold()
		g.wake()
		f.stop(false)
	}
	c.midway = false
	g.commit()
	f.Changed("the progress of the iterator")
	if !yielded {
		c.passOnEnd(f)
	}
	return yielded
}

// passOnEnd ends the caller in the way that the coroutine ended.
func (c *coroutine) passOnEnd(f *Frame) {
	outcome := c.g.outcome
	c.done, c.g.outcome = true, Outcome{}
	switch {
	case outcome.Panic != nil:
		err, _ := outcome.Panic.Value.(error)
		if _, isShortage := errors.AsType[*memory.OutOfMemoryError](err); isShortage {
			c.cut = errors.New("iter.Pull: the sequence ran out of memory before its end, and cannot go on")
		}
		panic(outcome.Panic.Value)
	case outcome.Exit != nil:
		OSExit(outcome.Exit.Code)
	case outcome.Stopped != nil && !c.stopping.Load():
		c.cut = errors.New("iter.Pull: the sequence was stopped by %goroutines before its end")
		if f.interrupted() {
			f.stop(false)
		}
		panic(c.cut)
	case outcome.Stopped == nil && !c.g.returned:
		runtime.Goexit()
	}
}

// hold makes the coroutine, and those that it is waiting for, pause at their next check.
func (c *coroutine) hold() {
	for ; c != nil; c = c.callee.Load() {
		c.held.CompareAndSwap(nil, new(make(chan struct{})))
		c.g.brake.alert()
	}
}

func (c *coroutine) release() {
	for ; c != nil; c = c.callee.Load() {
		held := c.held.Swap(nil)
		if held == nil {
			continue
		}
		roster.Lock()
		if b := c.g.brake; b.interrupts.Load() == 0 {
			b.stop.Store(0)
		}
		roster.Unlock()
		close(*held)
	}
}

// awaitCaller waits while g is a coroutine that is held.
func (g *goroutine) awaitCaller() {
	if g.coroutine != nil {
		g.coroutine.awaitRelease()
	}
}

func (c *coroutine) awaitRelease() {
	held := c.held.Load()
	if held == nil {
		return
	}
	c.g.rest()
	defer c.g.idle.Store(false)
	select {
	case <-*held:
	case <-c.g.brake.requested.Done():
	}
}

// drop ends a coroutine that nothing can call again, which frees its tensors. One that is held gets the interrupt that its caller took.
func (c *coroutine) drop() {
	close(c.dropped)
	if c.held.Load() != nil {
		Halt([]int{c.g.number}, 1)
	}
}
