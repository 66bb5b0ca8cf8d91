package tensor

import (
	"unsafe"

	"gokernel/internal/compute/engine"
)

// Scope runs f, and releases every tensor that this goroutine made inside it except the one that f
// returns, which may be nil. That one belongs to the enclosing Scope, or is left to the garbage
// collector. Scope is for compiled programs: a notebook releases tensors without it.
func Scope(f func() *Tensor) (result *Tensor) {
	pool, made := engine.OpenPool(nil)
	if made {
		defer pool.Close()
	}
	mark := pool.Mark()
	defer func() { pool.Drain(mark, (*engine.Value)(unsafe.Pointer(result))) }()
	return f()
}

func wrap(v *engine.Value) *Tensor { return (*Tensor)(unsafe.Pointer(v)) }
