package rt

import (
	"errors"
	"sync"
)

// This file stands in for the methods of package sync's locks. An interrupt ends their waits, and
// unlocking what is not locked is a panic, where Go would end the process.

// A mutex is a Mutex or an RWMutex.
type mutex interface {
	sync.Locker
	TryLock() bool
}

// Lock stands in for Mutex.Lock and RWMutex.Lock.
func Lock[L mutex](l L) {
	if !l.TryLock() {
		block(l.Lock, l.Unlock)
	}
}

// RLock stands in for RWMutex.RLock.
func RLock(m *sync.RWMutex) {
	if !m.TryRLock() {
		block(m.RLock, m.RUnlock)
	}
}

// Unlock stands in for Mutex.Unlock and RWMutex.Unlock.
func Unlock[L sync.Locker](l L) {
	mustBeLocked(l)
	l.Unlock()
}

// RUnlock stands in for RWMutex.RUnlock.
func RUnlock(m *sync.RWMutex) {
	if m.TryLock() {
		m.Unlock()
		panic(errors.New("sync: RUnlock of unlocked RWMutex"))
	}
	m.RUnlock()
}

func mustBeLocked(l sync.Locker) {
	switch m := l.(type) {
	case nil:
		NilPointer()
	case *sync.Mutex:
		if m.TryLock() {
			m.Unlock()
			panic(errors.New("sync: unlock of unlocked mutex"))
		}
	case *sync.RWMutex:
		if m.TryRLock() {
			m.RUnlock()
			panic(errors.New("sync: Unlock of unlocked RWMutex"))
		}
	}
}

// CondWait stands in for Cond.Wait.
func CondWait(c *sync.Cond) {
	mustBeLocked(c.L)
	f := Innermost()
	if f == nil {
		c.Wait()
		return
	}
	passOn := func() { // the signal was meant for a waiter that is still there
		c.Signal()
		c.L.Unlock()
	}
	f.goroutine.rest()
	defer f.goroutine.wake()
	if outlast(f.cancelled(), c.Wait, passOn) {
		return
	}
	// Deferred calls count on holding the lock. Without any, nothing would release it again.
	if f.hasDeferred() && !outlast(f.goroutine.brake.insisted.Done(), c.L.Lock, c.L.Unlock) {
		f.dropDeferred()
	}
	f.stop(false)
}

// hasDeferred reports whether f or a caller has deferred a call.
func (f *Frame) hasDeferred() bool {
	for f != nil && len(f.deferred) == 0 {
		f = f.caller
	}
	return f != nil
}

// dropDeferred cancels the deferred calls of f and its callers.
func (f *Frame) dropDeferred() {
	for ; f != nil; f = f.caller {
		f.deferred = nil
	}
}
