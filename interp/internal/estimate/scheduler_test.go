package estimate

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/petermattis/goid"
)

// This fails on a Go whose tracebacks have another format.
func TestTracebacksTellWhoIsAwake(t *testing.T) {
	for name, wait := range map[string]func(chan int, *sync.Mutex){
		"receive": func(c chan int, _ *sync.Mutex) { <-c },
		"select": func(c chan int, _ *sync.Mutex) {
			select {
			case <-c:
			case <-make(chan int):
			}
		},
		"lock": func(_ chan int, m *sync.Mutex) { m.Lock() },
	} {
		t.Run(name, func(t *testing.T) {
			var m sync.Mutex
			var finish atomic.Bool
			defer finish.Store(true)
			c, ids := make(chan int), make(chan int64)
			m.Lock()
			go func() {
				ids <- goid.Get()
				wait(c, &m)
				for !finish.Load() {
					runtime.Gosched()
				}
			}()
			want := awake{id: <-ids, creator: goid.Get()}
			for start := time.Now(); slices.Contains(awakeGoroutines(), want); time.Sleep(time.Millisecond) {
				if time.Since(start) > time.Minute {
					t.Fatal("a goroutine that waits is taken to be awake")
				}
			}
			close(c)
			m.Unlock()
			if all := awakeGoroutines(); !slices.Contains(all, want) {
				t.Errorf("%v has been woken, and is not among %v", want, all)
			}
		})
	}
}
