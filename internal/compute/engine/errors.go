package engine

import (
	"errors"
	"fmt"

	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

var (
	errReleased = errors.New("this tensor has been released: it outlived its tensor.Scope, or goroutines raced on its variable")
	// ErrDropped is the error of a value that lived on a device that has been reset.
	ErrDropped = errors.New("this tensor was dropped by %reset_gpu; compute it again, and keep what must survive a reset with CPU()")
)

// ComputeError is a failure to compute a value. Work is lazy, so it may surface after the line that asked for it.
type ComputeError struct {
	Origin Origin
	Err    error
}

func (e *ComputeError) Error() string { return e.Err.Error() }
func (e *ComputeError) Unwrap() error { return e.Err }

// UncomputedError is the error of a value whose flush failed.
type UncomputedError struct{ Cause *ComputeError }

func (e *UncomputedError) Error() string {
	at := e.Cause.Origin
	if at == (Origin{}) {
		return fmt.Sprintf("this tensor was never computed: %v", e.Cause)
	}
	return fmt.Sprintf("this tensor was never computed, because In[%d] line %d failed: %v", at.Cell, at.Line, e.Cause)
}

// OutOfMemoryError is a request that could not be met even after collecting and emptying the cache.
type OutOfMemoryError struct {
	Device    string
	OnHost    bool  // for a copy, and not on the main device
	Requested int64 // 0 if it was the driver or a library that needed room
	Allocated int64
	Rounding  int64            // reserved for it on top
	Limit     int64            // 0 unless the limit was what refused it
	Free      int64            // under the limit, or on the device
	ByOrigin  map[Origin]int64 // what was allocated, by the line that made it
}

// Missing is about how much more room the request needed.
func (e *OutOfMemoryError) Missing() int64 { return max(alloc.Footprint(e.Requested)-e.Free, 1) }

func (e *OutOfMemoryError) Error() string {
	request := "CUDA needed room for itself"
	if e.Requested > 0 {
		request = units.Format(e.Requested) + " requested"
	}
	room := units.Format(e.Free) + " free"
	if e.Limit > 0 {
		room += " under the limit of " + units.Format(e.Limit)
	}
	if e.Rounding > e.Allocated/10 && e.Rounding > 2*units.MiB {
		room = fmt.Sprintf("%s allocated, %s lost to rounding up to 2 MiB pages, and %s", units.Format(e.Allocated), units.Format(e.Rounding), room)
	} else if e.Allocated > 0 {
		room = units.Format(e.Allocated) + " allocated and " + room
	}
	return fmt.Sprintf("out of memory on %s: %s, with %s", e.Device, request, room)
}

func (e *OutOfMemoryError) Unwrap() error { return alloc.ErrExhausted }
