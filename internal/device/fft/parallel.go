package fft

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// elementsPerCore is the least work that repays waking another core.
const elementsPerCore = 1 << 15

func coresFor(elements int) int {
	return max(1, min(runtime.GOMAXPROCS(0), elements/elementsPerCore))
}

// share calls do for every i below count. Workers take the next i as they become free,
// so one that waits for a busy core holds up nobody.
func share(workers, count int, do func(worker, i int)) {
	var next atomic.Int64
	work := func(worker int) {
		for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
			do(worker, int(i))
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { work(worker) })
	}
	work(0)
	wg.Wait()
}

// split cuts the range from 0 to n into one piece a core, and calls do with each.
func split(cores, n int, do func(lo, hi int)) {
	if cores == 1 {
		do(0, n)
		return
	}
	share(cores, cores, func(_, i int) { do(i*n/cores, (i+1)*n/cores) })
}
