package engine

import (
	"context"
	"errors"
	"runtime/pprof"
	"sync"
	"testing"

	"github.com/petermattis/goid"

	"gokernel/internal/device/cpu"
)

func onNewGoroutine(f func()) {
	var running sync.WaitGroup
	running.Go(f)
	running.Wait()
}

func relabelled(f func()) {
	pprof.Do(context.Background(), pprof.Labels("who", "else"), func(context.Context) { f() })
}

func TestGoroutinesInheritProfilerLabels(t *testing.T) {
	relabelled(func() {
		parent := profilerLabel()
		onNewGoroutine(func() {
			if parent == nil || profilerLabel() != parent {
				t.Error("this Go does not pass labels on, or not through runtime_getProfLabel; see family in goroutine.go")
			}
		})
	})
}

func TestStackTracesNameEachGoroutinesCreator(t *testing.T) {
	parent := goid.Get()
	onNewGoroutine(func() {
		if got := goroutineParents()[goid.Get()]; got != parent {
			t.Errorf("the creator is %d and not %d: this Go prints stacks in another way; see stackHeadings in goroutine.go", got, parent)
		}
	})
}

func TestNoDescendantEscapesAFork(t *testing.T) {
	e := New(cpu.Backend{})
	defer e.Enter()()
	ask, answer := make(chan bool), make(chan *Engine)
	defer close(ask)
	go func() {
		for range ask {
			answer <- Current()
		}
	}()
	f, err := e.Fork()
	if err != nil {
		t.Fatal(err)
	}
	inside := func() {
		if Current() != f.Engine {
			t.Error("a goroutine has escaped")
		}
	}
	f.Run(func() {
		relabelled(inside)
		onNewGoroutine(inside)
		onNewGoroutine(func() { relabelled(inside) })
		onNewGoroutine(func() { relabelled(func() { onNewGoroutine(func() { onNewGoroutine(inside) }) }) })
		ask <- true
		if <-answer != e {
			t.Error("an older goroutine is in the fork")
		}
	})
	if f.End().Partial {
		t.Error("every goroutine could be traced, and yet the estimate is partial")
	}
}

func TestTwoEnginesKeepTheirOwnValuesAndFigures(t *testing.T) {
	engines := []*Engine{New(cpu.Backend{}), New(cpu.Backend{})}
	values := make([]*Value, len(engines))
	var running sync.WaitGroup
	for i, e := range engines {
		running.Go(func() {
			e.Run(func() {
				pool, _ := OpenPool(nil)
				defer pool.Close()
				n := 1024 << i
				_ = assign(pool, &values[i], filled(n, 0))
				for range 200 {
					_ = assign(pool, &values[i], add(values[i], filled(n, int64(i+1))))
				}
				assertAll(t, values[i], 200*int64(i+1))
			})
		})
	}
	running.Wait()
	for i, e := range engines {
		if stats, _ := e.Stats(); stats.Allocated != 8192<<i {
			t.Errorf("engine %d has %+v", i, stats)
		}
	}
	engines[0].Run(func() {
		if _, err := Download[int64](values[1]); !errors.Is(err, errForeign) {
			t.Errorf("another engine's value gave %v", err)
		}
	})
}
