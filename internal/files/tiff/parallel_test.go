package tiff

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/petermattis/goid"
)

func TestAnInterruptedCallerOutlivesItsWorkers(t *testing.T) {
	const workers = 4
	var begun, ended atomic.Int32
	var caller sync.WaitGroup
	caller.Go(func() {
		id, interrupted := goid.Get(), make(chan struct{})
		_ = inParallel(math.MaxInt, workers, func() func(int) error {
			return func(int) error {
				begun.Add(1)
				defer ended.Add(1)
				if goid.Get() == id {
					for begun.Load() < workers {
						runtime.Gosched()
					}
					close(interrupted)
					runtime.Goexit()
				}
				<-interrupted
				time.Sleep(20 * time.Millisecond)
				return nil
			}
		})
	})
	caller.Wait()
	if running := begun.Load() - ended.Load(); running != 0 {
		t.Errorf("%d workers still write to memory that the caller has freed", running)
	}
}
