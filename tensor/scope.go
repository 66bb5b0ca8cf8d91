package tensor

import (
	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
)

// Scope runs f, and releases every tensor that this goroutine made inside it except the one that f
// returns, which may be nil. That one belongs to the enclosing Scope, or is left to the garbage
// collector. Scope is for compiled programs: a notebook releases tensors without it.
//
//gokernel:eager
func Scope(f func() *Tensor) (result *Tensor) {
	pool, made := engine.OpenPool(nil)
	if made {
		defer pool.Close()
	}
	mark := pool.Mark()
	defer func() { pool.Drain(mark, cast.Value(result)) }()
	return f()
}
