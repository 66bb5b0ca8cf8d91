// Package iter stands in for the standard package's functions.
package iter

import "iter"

// A coroutine runs a sequence on a goroutine that takes turns with its caller. The runtime's own
// coroutines would not do, since they belong to no cell, and an interrupt would not reach them.
type coroutine[V any] struct {
	seq            iter.Seq[V]
	resume, paused chan struct{}

	started, stopped, ended bool
	value                   V
	panicValue              any
}

func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	c := &coroutine[V]{seq: seq, resume: make(chan struct{}, 1), paused: make(chan struct{}, 1)}
	return c.next, c.stop
}

func Pull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	type pair struct {
		key   K
		value V
	}
	nextPair, stop := Pull(func(yield func(pair) bool) {
		seq(func(key K, value V) bool { return yield(pair{key, value}) })
	})
	return func() (K, V, bool) {
		p, ok := nextPair()
		return p.key, p.value, ok
	}, stop
}

func (c *coroutine[V]) next() (value V, ok bool) {
	if c.stopped || c.ended {
		return value, false
	}
	c.takeTurn()
	value, c.value = c.value, value
	return value, !c.ended
}

func (c *coroutine[V]) stop() {
	running := c.started && !c.stopped && !c.ended
	if c.stopped = true; running {
		c.takeTurn()
	}
}

func (c *coroutine[V]) takeTurn() {
	if c.started {
		c.resume <- struct{}{}
	} else {
		c.started = true
		go c.run()
	}
	if _, open := <-c.paused; !open {
		c.ended = true
	}
	if c.panicValue != nil {
		panic(c.panicValue)
	}
}

func (c *coroutine[V]) run() {
	defer close(c.paused)
	defer func() { c.panicValue = recover() }()
	c.seq(func(value V) bool {
		if !c.stopped {
			c.value = value
			c.paused <- struct{}{}
			<-c.resume
		}
		return !c.stopped
	})
}
