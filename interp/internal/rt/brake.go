package rt

import (
	"sync"
	"sync/atomic"
	"time"
)

// grace is how long an interrupt waits for the outermost loop to finish its iteration.
const grace = 200 * time.Millisecond

// A brake tells a goroutine how far it has been interrupted.
type brake struct {
	stop       chan struct{} // see Frame.Stop
	interrupts atomic.Int32
	requested  chan struct{} // closed by the first interrupt
	insisted   chan struct{} // closed by the second
	overdue    chan struct{} // closed when the grace is over
	endGrace   sync.Once
}

func newBrake() *brake {
	return &brake{
		stop:      make(chan struct{}, 1),
		requested: make(chan struct{}), insisted: make(chan struct{}), overdue: make(chan struct{}),
	}
}

// raiseTo brings the number of interrupts up to count. The caller holds the roster's lock.
func (b *brake) raiseTo(count int32) {
	expire := func() { b.endGrace.Do(func() { close(b.overdue) }) }
	for b.interrupts.Load() < count {
		switch b.interrupts.Add(1) {
		case 1:
			b.stop <- struct{}{}
			close(b.requested)
			time.AfterFunc(grace, expire)
		case 2:
			close(b.insisted)
			expire()
		}
	}
}

func (b *brake) isOverdue() bool {
	select {
	case <-b.overdue:
		return true
	default:
		return false
	}
}
