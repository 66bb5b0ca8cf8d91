package tiff

import (
	"sync"
	"sync/atomic"
)

// inParallel runs jobs 0 to count-1 on several goroutines, each with its own function from newWorker.
// It stops at a failure, and returns the error of the lowest job that failed. A worker's panic is raised
// again in the caller, where it ends the cell and not the process.
//
// The caller is one of the workers, so that an interrupt reaches it. Even then it waits for the others,
// because they write to its memory.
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
			job = int(next.Add(1) - 1)
			if job >= count {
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
