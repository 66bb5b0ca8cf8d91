package interp_test

import (
	"runtime"
	"testing"

	"gokernel/internal/compute/engine"
)

func forcedCollections() uint32 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.NumForcedGC
}

func TestACellEndsWithACollectionOnlyIfATensorIsUnaccountedFor(t *testing.T) {
	s := newSession(t)
	s.stop(s.Goroutines()...) // earlier tests' goroutines would rule out the account
	s.run(`
		type solver struct{ history []*tensor.Tensor }
		x := tensor.Rand(64, 64)
		state := &solver{[]*tensor.Tensor{x, x.Add(1)}}
		var saved any = x.CPU()`)
	before := forcedCollections()
	s.run("x = x.Add(1)")
	if forced := forcedCollections() - before; forced > 0 {
		t.Errorf("%d collections were forced", forced)
	}
	s.run("state = nil")
	s.expectAllocated(1)
	s.run("saved = nil")
	if report, err := engine.Current().Describe(); err != nil || report.Host != 0 {
		t.Errorf("%d bytes are left on the host: %v", report.Host, err)
	}
}

func TestWhatATapeKeepsCausesNoCollectionAndHidesNoGarbage(t *testing.T) {
	s := newSession(t)
	s.stop(s.Goroutines()...)
	s.run(`
		x, queue := tensor.Rand(64, 64), make(chan *tensor.Tensor, 1)
		func differentiate(litter int) {
			tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
				y := p[0]
				for range 200 {
					y = y.Sin()
					for range litter { queue <- x.Add(1); <-queue }
				}
				return y.Sum()
			}, x)
		}
		func collections() uint32 { var stats runtime.MemStats; runtime.ReadMemStats(&stats); return stats.NumForcedGC }`)
	s.expect("before := collections(); differentiate(0); collections() - before", "0")
	if clean, littered := s.measure("differentiate(0)"), s.measure("differentiate(1)"); littered > clean+clean/4 {
		t.Errorf("the peak is %d with garbage, and %d without", littered, clean)
	}
}

func TestGarbageStaysFlatWhileSeveralGoroutinesMakeIt(t *testing.T) {
	s := newSession(t)
	s.run("x, queue := tensor.Ones(64, 64), make(chan *tensor.Tensor, 3)")
	peak := s.measure(`
		var workers sync.WaitGroup
		for range 6 {
			workers.Go(func() {
				y := x
				for range 100 { queue <- y.Add(1); y = y.Maximum(<-queue) }
			})
		}
		workers.Wait()`)
	if peak > 100*unit {
		t.Errorf("600 messages peaked at %d tensors", peak/unit)
	}
}
