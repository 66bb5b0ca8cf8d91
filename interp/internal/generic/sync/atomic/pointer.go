// Package atomic stands in for the generic part of the standard package.
package atomic

import "sync"

// Pointer has the memory layout of the real one.
type Pointer[T any] struct{ p *T }

// mu makes reading a pointer and counting the reference one step, which matters if it is a tensor's.
var mu sync.Mutex

func (x *Pointer[T]) Load() *T {
	mu.Lock()
	defer mu.Unlock()
	return x.p
}

func (x *Pointer[T]) Store(val *T) { x.Swap(val) }

func (x *Pointer[T]) Swap(val *T) (old *T) {
	mu.Lock()
	defer mu.Unlock()
	old, x.p = x.p, val
	return old
}

func (x *Pointer[T]) CompareAndSwap(old, val *T) (swapped bool) {
	mu.Lock()
	defer mu.Unlock()
	if swapped = x.p == old; swapped {
		x.p = val
	}
	return swapped
}
