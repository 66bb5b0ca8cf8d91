package engine

import (
	"errors"
	"fmt"

	"gokernel/internal/memory"
)

var (
	errReleased = errors.New("this tensor has been released: it outlived its tensor.Scope, or goroutines raced on its variable")
	errForeign  = errors.New("this tensor belongs to another engine")
	// ErrDropped is the error of a value that lived on a device that has been reset.
	ErrDropped = errors.New("this tensor was dropped by %reset_gpu; compute it again, and keep what must survive a reset with CPU()")
	// ErrEstimated is the error of a value that an estimate made, and that something kept.
	ErrEstimated = errors.New("this tensor was made inside an estimate, so it has a shape but no values")
	// ErrInterrupted is the error of work that an interrupt has cut short.
	ErrInterrupted = errors.New("it was interrupted")
)

// ComputeError is a failure to compute a value. Work is lazy, so it may surface after the line that asked for it.
type ComputeError struct {
	Origin memory.Origin
	Err    error
}

func (e *ComputeError) Error() string { return e.Err.Error() }
func (e *ComputeError) Unwrap() error { return e.Err }

// UncomputedError is the error of a value whose flush failed.
type UncomputedError struct{ Cause *ComputeError }

func (e *UncomputedError) Error() string {
	at := e.Cause.Origin
	if at == (memory.Origin{}) {
		return fmt.Sprintf("this tensor was never computed: %v", e.Cause)
	}
	return fmt.Sprintf("this tensor was never computed, because In[%d] line %d failed: %v", at.Cell, at.Line, e.Cause)
}

// WasInterrupted reports whether an error is that of work that an interrupt cut short, or of a value that it left uncomputed.
func WasInterrupted(err error) bool {
	if uncomputed, ok := errors.AsType[*UncomputedError](err); ok {
		err = uncomputed.Cause
	}
	return errors.Is(err, ErrInterrupted)
}
