package parallel

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEveryTaskIsDoneOnceBeforeShareReturns(t *testing.T) {
	var callers sync.WaitGroup
	for workers := range 5 {
		callers.Go(func() {
			for count := range 200 {
				done, calls := make([]int, count), make([]int, max(workers, 1))
				Share(t.Context(), workers, count, func(worker int, tasks iter.Seq[int]) {
					calls[worker]++
					for task := range tasks {
						done[task]++
					}
				})
				if !slices.Equal(done, slices.Repeat([]int{1}, count)) || calls[0] != 1 || slices.Max(calls) != 1 {
					t.Errorf("%d workers were called %v times, and did the tasks %v times", workers, calls, done)
				}
			}
		})
	}
	callers.Wait()
}

func TestALongJobGetsAllItsWorkers(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(4)
	var done atomic.Int64
	Share(t.Context(), 4, 100, func(_ int, tasks iter.Seq[int]) {
		arrived.Done()
		arrived.Wait()
		for range tasks {
			done.Add(1)
		}
	})
	if done.Load() != 100 {
		t.Errorf("they did %d tasks", done.Load())
	}
}

func TestTasksEndWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var done atomic.Int64
	Share(ctx, 3, 1000, func(_ int, tasks iter.Seq[int]) {
		for range tasks {
			cancel()
			done.Add(1)
		}
	})
	if done.Load() < 1 || done.Load() > 3 {
		t.Errorf("they did %d tasks", done.Load())
	}
}
