// Package parallel shares the tasks of one CPU step among cores.
//
// Waking a core takes as long as a whole step on a small array. So a helper that has finished watches
// for the next step for a moment before it ends, and no step waits for a helper that has not begun.
package parallel

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine spins before it ends or sleeps.
const patience = 150 * time.Microsecond

// Share has up to that many workers do the tasks from 0 to count. Each worker is a call of work, with its number
// and the sequence that it takes tasks from, which ends early if the context does. Worker 0 is the caller.
func Share(ctx context.Context, workers, count int, work func(worker int, tasks iter.Seq[int])) {
	j := &job{ctx: ctx, count: count, work: work, taken: make([]counter, max(min(workers, count), 1))}
	if len(j.taken) > 1 {
		j.post()
		defer j.close()
	}
	j.run(0)
}

// A job has a range of tasks for each worker, so that a core keeps to the memory that is in its cache.
type job struct {
	ctx   context.Context
	count int
	work  func(int, iter.Seq[int])
	taken []counter // of each range

	joined   int // under the board's lock
	finished atomic.Int64
	helping  sync.WaitGroup
}

// A counter has a cache line to itself.
type counter struct {
	atomic.Int64
	_ [56]byte
}

// run starts with the worker's own range, and goes on to what is left of the others.
func (j *job) run(worker int) {
	j.work(worker, func(yield func(int) bool) {
		for i := range j.taken {
			owner := (worker + i) % len(j.taken)
			start, end := owner*j.count/len(j.taken), (owner+1)*j.count/len(j.taken)
			for task := start + int(j.taken[owner].Add(1)) - 1; task < end; task = start + int(j.taken[owner].Add(1)) - 1 {
				if j.ctx.Err() != nil || !yield(task) {
					return
				}
			}
		}
	})
}

// The board lists a job once for each helper that it still wants. There are always enough idle helpers for those.
var board struct {
	sync.Mutex
	wanted []*job
	idle   int
	posted atomic.Bool // whether any is wanted, for reading without the lock
}

func (j *job) post() {
	board.Lock()
	defer board.Unlock()
	for range len(j.taken) - 1 {
		board.wanted = append(board.wanted, j)
	}
	board.posted.Store(true)
	for ; board.idle < len(board.wanted); board.idle++ {
		go help()
	}
}

func (j *job) close() {
	board.Lock()
	board.wanted = slices.DeleteFunc(board.wanted, func(other *job) bool { return other == j })
	board.posted.Store(len(board.wanted) > 0)
	board.Unlock()
	SpinUntil(func() bool { return j.finished.Load() == int64(j.joined) })
	j.helping.Wait()
}

func help() {
	for {
		posted := SpinUntil(board.posted.Load)
		board.Lock()
		if len(board.wanted) == 0 && posted { // another was quicker
			board.Unlock()
			continue
		}
		board.idle--
		if len(board.wanted) == 0 {
			board.Unlock()
			return
		}
		j := board.wanted[0]
		board.wanted = slices.Delete(board.wanted, 0, 1)
		board.posted.Store(len(board.wanted) > 0)
		j.joined++
		worker := j.joined
		j.helping.Add(1)
		board.Unlock()

		j.run(worker)

		board.Lock()
		board.idle++
		board.Unlock()
		j.helping.Done()
		j.finished.Add(1)
	}
}

// SpinUntil watches for done for a moment, and reports whether it came. It also counts its turns, since
// the clock stands still under testing/synctest.
func SpinUntil(done func() bool) bool {
	for turns, start := 0, time.Now(); !done(); turns++ {
		if turns > 1<<16 || time.Since(start) > patience {
			return false
		}
	}
	return true
}
