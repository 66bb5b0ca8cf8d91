package fft

import (
	"context"
	"iter"
	"runtime"

	"gokernel/internal/device/parallel"
)

// elementsPerCore is the least work that repays using another core.
const elementsPerCore = 1 << 13

func coresFor(elements int) int {
	return max(1, min(runtime.GOMAXPROCS(0), elements/elementsPerCore))
}

// split cuts the range from 0 to n into one piece a core, and calls do with each.
func split(cores, n int, do func(lo, hi int)) {
	if cores == 1 {
		do(0, n)
		return
	}
	parallel.Share(context.Background(), cores, cores, func(_ int, pieces iter.Seq[int]) {
		for i := range pieces {
			do(i*n/cores, (i+1)*n/cores)
		}
	})
}
