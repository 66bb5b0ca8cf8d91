package cpu

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// share numbers some workers, and runs each with a sequence from which it takes the tasks that are
// left. The first runs on this goroutine. The sequences end early if the context does.
func share(ctx context.Context, workers, tasks int, work func(worker int, tasks iter.Seq[int])) {
	var next atomic.Int64
	left := func(yield func(int) bool) {
		for task := int(next.Add(1)) - 1; task < tasks && ctx.Err() == nil && yield(task); {
			task = int(next.Add(1)) - 1
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, tasks); worker++ {
		others.Go(func() { work(worker, left) })
	}
	work(0, left)
	others.Wait()
}

// coresFor is how many cores it repays to wake for some bytes × multiplications.
func coresFor(work int) int { return max(min(runtime.GOMAXPROCS(0), work>>22), 1) }

// A span is consecutive rows or columns.
type span struct{ start, length int }

func (s span) end() int { return s.start + s.length }

func (s span) part(offset, most int) span { return span{s.start + offset, min(most, s.length-offset)} }

func (s span) parts(most int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for offset := 0; offset < s.length && yield(s.part(offset, most)); offset += most {
		}
	}
}

func divideUp(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
