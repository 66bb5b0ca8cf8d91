package rt

import (
	"context"
	"sync/atomic"
	"time"
)

// grace is how long an interrupt waits for the outermost loop to finish its iteration.
const grace = 200 * time.Millisecond

// Alerted is the value of Frame.Stop after an interrupt. A checkpoint makes it 1, which only the back edge of a
// function's outermost loop looks for, so that inner loops keep their speed while it waits.
const Alerted = 2

// A brake tells a goroutine how far it has been interrupted.
type brake struct {
	stop       atomic.Int32 // see Frame.Stop
	interrupts atomic.Int32
	requested  signal // by the first interrupt
	insisted   signal // by the second
	overdue    signal // when the grace is over
}

// A signal is a context that ends when it is raised.
type signal struct {
	context.Context
	raise context.CancelFunc
}

func newSignal() signal {
	ctx, cancel := context.WithCancel(context.Background())
	return signal{ctx, cancel}
}

func newBrake() *brake {
	return &brake{requested: newSignal(), insisted: newSignal(), overdue: newSignal()}
}

// raiseTo brings the number of interrupts up to count. The caller holds the roster's lock.
func (b *brake) raiseTo(count int32) {
	for b.interrupts.Load() < count {
		switch b.interrupts.Add(1) {
		case 1:
			b.alert()
			b.requested.raise()
			time.AfterFunc(grace, b.overdue.raise)
		case 2:
			b.insisted.raise()
			b.overdue.raise()
		}
	}
}

// alert makes the goroutine's code call its checks.
func (b *brake) alert() { b.stop.Store(Alerted) }

// nudge gets the attention of outermost loops alone.
func (b *brake) nudge() { b.stop.CompareAndSwap(0, 1) }

func (b *brake) takeBackNudge() { b.stop.CompareAndSwap(1, 0) }

func (b *brake) isOverdue() bool { return b.overdue.Err() != nil }

// next gives the context that ends when the goroutine should give way to an interrupt. That is first, until it has
// stopped for one. Its deferred calls then run until a second interrupt, and after that to their end.
func (g *goroutine) next(first signal) context.Context {
	switch g.heeded {
	case 0:
		return first.Context
	case 1:
		return g.brake.insisted.Context
	}
	return context.Background()
}

// deadline ends when the goroutine should give up the engine's work.
func (g *goroutine) deadline() context.Context {
	if g.top == nil { // its last flush is no deferred call
		return g.brake.overdue.Context
	}
	return g.next(g.brake.overdue)
}
