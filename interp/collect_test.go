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
