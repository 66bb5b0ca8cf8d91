package tape

import (
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"
)

// callers has, for the id of each coroutine, that of the goroutine which is waiting for it.
var callers sync.Map // int64 to *atomic.Int64

// EnterCoroutine makes the calling goroutine a part of whichever goroutine's id is in caller, until leave is called.
func EnterCoroutine(caller *atomic.Int64) (leave func()) {
	id := goid.Get()
	callers.Store(id, caller)
	return func() { callers.Delete(id) }
}

// Caller gives the id of the goroutine that is waiting for a coroutine, and 0 for any other goroutine.
func Caller(id int64) int64 {
	caller, ok := callers.Load(id)
	if !ok {
		return 0
	}
	return caller.(*atomic.Int64).Load()
}

// isOwn reports whether the calling goroutine is the tape's, or a coroutine of that.
func (t *tape) isOwn() bool {
	id := goid.Get()
	for id != 0 && id != t.owner {
		id = Caller(id)
	}
	return id != 0
}
