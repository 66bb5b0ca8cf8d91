package tiff

import (
	"sync"
	"sync/atomic"
)

// inParallel does jobs 0 to count-1 with the functions that newWorker returns, one for each goroutine.
// It stops early at a failure, and returns that of the lowest job. A panic goes on in the caller,
// where it ends a cell and not the process.
//
// The caller is one of the workers, so that an interrupt reaches it. However it ends, the others have ended first.
func inParallel(count, workers int, newWorker func() func(job int) error) (failure error) {
	var (
		group    sync.WaitGroup
		next     atomic.Int64
		mu       sync.Mutex
		panicked any
	)
	failed := count
	work := func() {
		var job int
		var err error
		defer func() {
			next.Store(int64(count))
			mu.Lock()
			defer mu.Unlock()
			if p := recover(); p != nil {
				panicked = p
			} else if err != nil && job < failed {
				failed, failure = job, err
			}
		}()
		for do := newWorker(); err == nil; err = do(job) {
			if job = int(next.Add(1) - 1); job >= count {
				return
			}
		}
	}
	for range workers - 1 {
		group.Go(work)
	}
	func() {
		defer group.Wait()
		work()
	}()
	if panicked != nil {
		panic(panicked)
	}
	return failure
}
