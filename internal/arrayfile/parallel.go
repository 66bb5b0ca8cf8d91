package arrayfile

import (
	"sync"
	"sync/atomic"
)

// inParallel does jobs 0 to count-1 with the functions that newWorker returns, one for each goroutine.
// It stops early at a failure, and returns that of the lowest job. A panic goes on in the caller,
// where it ends a cell and not the process.
func inParallel(count, workers int, newWorker func() func(job int) error) error {
	var (
		group    sync.WaitGroup
		next     atomic.Int64
		mu       sync.Mutex
		failure  error
		panicked any
	)
	failed := count
	for range workers {
		group.Go(func() {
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
		})
	}
	group.Wait()
	if panicked != nil {
		panic(panicked)
	}
	return failure
}
