package source

import "errors"

// ErrInterrupted says that checking or compiling a cell was given up because of an interrupt.
var ErrInterrupted = errors.New("interrupted")

// Interrupted takes an interrupt if one is waiting. The channel may be nil.
func Interrupted(interrupts <-chan struct{}) bool {
	select {
	case <-interrupts:
		return true
	default:
		return false
	}
}
