package engine

import (
	"math"
	"sync"
	"weak"
)

// This file lets the bundled packages keep state, and check arguments, without knowing about estimates.

// A Local is a variable of which each estimate has its own copy. The zero Local holds a zero T.
type Local[T any] struct{ value T }

// Get points to the variable as the calling goroutine sees it. The first time in an estimate, fork makes the copy from the original.
func (l *Local[T]) Get(fork func(copy, original *T)) *T {
	f := Current().fork
	if f == nil {
		return &l.value
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.locals[l] == nil {
		copied := new(T)
		f.unlocked(func() { fork(copied, &l.value) })
		if f.locals[l] == nil {
			f.locals[l] = copied
		}
	}
	return f.locals[l].(*T)
}

// Journal precedes a change to a place that a lock guards. If an estimate makes the change, its end
// puts the old value back. The place is not kept reachable for that.
func Journal[T any](place *T, lock sync.Locker) {
	f := Current().fork
	if f == nil {
		return
	}
	pointer, old := weak.Make(place), *place
	f.mu.Lock()
	defer f.mu.Unlock()
	f.undo = append(f.undo, func() {
		lock.Lock()
		defer lock.Unlock()
		if place := pointer.Value(); place != nil {
			*place = old
		}
	})
}

// Assume gives x. But an estimate reads every element as NaN, so there it takes a NaN to stand for the given number.
func Assume(x, typical float64) float64 {
	if math.IsNaN(x) && Current().fork != nil {
		return typical
	}
	return x
}
