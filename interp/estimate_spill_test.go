package interp_test

import (
	"fmt"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// The tensors of these tests fill a page each, and 16 of them fit.
const (
	page     = 2 * units.MiB
	spillers = `
		x := tensor.Rand(512, 1024)
		var data, kept []*tensor.Tensor
		var box any
		func fill(n int) { for range n { data = append(data, tensor.Rand(512, 1024)) } }
		gpumem.SetLimit(32 << 20)
	`
)

func newSpillingSession(t *testing.T, setup string) *session {
	t.Helper()
	s := newSession(t)
	s.spill("on")
	s.run(spillers + setup)
	return s
}

// moved runs a cell, and gives its traffic.
func (s *session) moved(code string) int64 {
	s.t.Helper()
	engine.Current().TakeTraffic()
	s.run(code)
	traffic := engine.Current().TakeTraffic()
	return traffic.Out + traffic.In
}

// near allows for the copies that a real run makes in the background, and may have no time to finish.
func near(estimated, measured int64, share float64, slack int64) bool {
	return math.Abs(float64(estimated-measured)) <= share*float64(measured)+float64(slack)
}

func TestTheEstimatedTrafficIsTheMeasuredOne(t *testing.T) {
	const layers = "nn.Linear(1024, 512), nn.Linear(512, 1024), "
	for name, c := range map[string]struct {
		setup, cell string // which has a count
		count       int64
		endless     bool // it can also go on for a million iterations
	}{
		"idle variables":    {"fill(15)", "y := x.Add(1); for range %d { x, y = x.Add(y.Roll(1, 0)), y.Add(x.Roll(1, 0)) }", 8, true},
		"a history":         {"", "for range %d { x = x.Add(x.Roll(1, 0)); kept = append(kept, x) }", 48, false},
		"flat data":         {"fill(24)", "for i := range %d { x = x.Add(data[i%%len(data)]) }", 12 * 24, true},
		"nested data":       {"fill(24)", "for range %d { for _, d := range data { x = x.Add(d) } }", 12, true},
		"paced data":        {"fill(40)", "for range %d { for _, d := range data { x = x.Add(d) } }", 8, true},
		"data that changes": {"fill(24)", "for range %d { for i := range data { data[i] = data[i].Add(1) } }", 6, false},
		"a queue":           {"fill(24)", "for range %d { x = x.Add(data[0]); data = append(data[1:], data[0]) }", 8 * 24, true},
		"data with backups": {
			"fill(24); for range 2 { for _, d := range data { x = x.Add(d) } }", "for range %d { for _, d := range data { x = x.Sub(d) } }", 4, false,
		},
		"optimiser state": {
			"net := nn.Sequential(" + strings.Repeat(layers, 3) + "); opt, in := nn.Adam(net, 0.01), tensor.Rand(2, 1024)",
			"for range %d { opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(in), in) }) }", 4, true,
		},
		"a tape": {
			"func f(p ...*tensor.Tensor) *tensor.Tensor { y := p[0]; for range 24 { y = y.Mul(y.Roll(1, 0)) }; return y.Sum() }",
			"for range %d { _, g := tensor.ValueAndGrad(f, x); x = x.Sub(g[0]) }", 4, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			half := newSpillingSession(t, c.setup).moved(fmt.Sprintf(c.cell, c.count/2))
			s := newSpillingSession(t, c.setup)
			e := s.estimate(fmt.Sprintf(c.cell, c.count))
			long := e
			if c.endless {
				long = s.estimate(fmt.Sprintf(c.cell, 1_000_000), "cut short")
			}
			all := s.moved(fmt.Sprintf(c.cell, c.count))
			each := (all - half) / (c.count / 2)
			t.Logf("in all, %s for %s; each iteration, %s and then %s for %s", units.Format(e.Spilling.Moved), units.Format(all),
				units.Format(e.Spilling.EachIteration), units.Format(long.Spilling.EachIteration), units.Format(each))
			if e.Fits() || e.Spilling.Outcome != memory.Runs || !near(e.Spilling.Moved, all, 0.15, 2*page) {
				t.Errorf("fits is %t, and it moved %s. %s", e.Fits(), units.Format(all), e.Spilling.Sentence())
			}
			for _, p := range []memory.Prospect{e.Spilling, long.Spilling} {
				if p.Outcome != memory.Runs || !near(p.EachIteration, each, 0.25, 4*page/c.count) {
					t.Errorf("an iteration moved %s. %s", units.Format(each), p.Sentence())
				}
			}
		})
	}
}

func TestTheTrafficOfALongHistoryIsExtrapolated(t *testing.T) {
	const cell, iterate = "for range %d { y = y.Add(y.Roll(1, 0)); kept = append(kept, y) }", 4 * units.KiB
	s := newSpillingSession(t, "y := tensor.Rand(1024); fill(14)")
	long := s.estimate(fmt.Sprintf(cell, 100_000), "100000 iterations are extrapolated").Spilling
	short := s.estimate(fmt.Sprintf(cell, 15000), "15000 iterations are extrapolated").Spilling
	measured := s.moved(fmt.Sprintf(cell, 15000))
	// A run also copies up to an eighth of the device ahead of need.
	if !near(short.EachIteration, iterate, 0.01, 0) || !near(short.Moved, measured, 0, 3*page) {
		t.Errorf("it moved %s. %s", units.Format(measured), short.Sentence())
	}
	if long.Outcome != memory.Runs || !near(long.EachIteration, iterate, 0.01, 0) || !near(long.Moved, measured+85_000*iterate, 0, 3*page) {
		t.Errorf("15000 iterations moved %s. %s", units.Format(measured), long.Sentence())
	}
}

func TestTheVerdictOnSpillingIsWhatARunDoes(t *testing.T) {
	const history = "for range 40 { kept = append(kept, x.Add(1)) }"
	var sum string
	for i := range 24 {
		sum += fmt.Sprintf(".Add(data[%d])", i)
	}
	for name, c := range map[string]struct {
		mode, cell string
		want       memory.Outcome
		says       string
	}{
		"it fits":           {"on", "x = x.Add(1)", memory.Unneeded, ""},
		"on":                {"on", history, memory.Runs, "by spilling, and move 2 MiB each iteration of the loop at In[2]:1"},
		"auto":              {"auto", history, memory.RunsIfOn, "under %spill on"},
		"off":               {"off", history, memory.RunsIfOn, "under %spill on"},
		"a wide flush":      {"on", "fill(24); x = x" + sum, memory.Runs, ""},
		"one large array":   {"on", "\ny := tensor.Rand(17, 512, 1024)", memory.OperandsTooMany, "one operation at In[2]:2"},
		"large operands":    {"on", "a := tensor.Rand(9, 512, 1024)\nb := tensor.Rand(9, 512, 1024)\nc := a.Add(b).Sum()", memory.OperandsTooMany, "In[2]:3"},
		"a small share":     {"on 40MiB", history, memory.ShareTooSmall, "share of 40 MiB would be full at In[2]:1"},
		"a share that does": {"on 56MiB", history, memory.Runs, ""},
		"a long history":    {"on 64MiB", "y := tensor.Ones(256, 256); for range 1 << 40 { kept = append(kept, y.Add(1)) }", memory.ShareTooSmall, "64 MiB"},
		"what was dropped leaves room on the host": {"on 56MiB", "fill(30); data = nil; " + history, memory.Runs, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpillingSession(t, "")
			s.spill(c.mode)
			p := s.estimate(c.cell).Spilling
			if p.Outcome != c.want || !strings.Contains(p.Sentence(), c.says) {
				t.Errorf("the outcome is %d, and not %d. %s", p.Outcome, c.want, p.Sentence())
			}
			if c.want == memory.RunsIfOn {
				s.fails(c.cell, "OutOfMemory", "%spill on")
				s.spill("on")
			}
			if _, failure := s.try(c.cell, nil); (failure == nil) != p.Fits() {
				t.Errorf("%s But it gave %v", p.Sentence(), failure)
			}
		})
	}
}

func TestAnEstimateOfSpilledInputs(t *testing.T) {
	s := newSpillingSession(t, "fill(24)")
	s.run("clear(data[12:]); data = data[:12]")
	const cell = "for _, d := range data { x = x.Add(d) }"
	e := s.estimate(cell)
	if moved := s.moved(cell); !e.Fits() || moved == 0 || e.Spilling.Moved != moved || e.Spilling.EachIteration != 0 {
		t.Errorf("fits is %t, and it moved %s. %s", e.Fits(), units.Format(moved), e.Spilling.Sentence())
	}
	if held, _ := engine.Current().Stats(); e.Least != 13*page || e.Device.Peak != held.Allocated {
		t.Errorf("it needs %s with a peak of %s, and has left %s", units.Format(e.Least), units.Format(e.Device.Peak), units.Format(held.Allocated))
	}
}

func TestTheReportSaysWhatItCannotKnowOfSpilling(t *testing.T) {
	s := newSpillingSession(t, "fill(24)")
	const epoch = "for _, d := range data { x = x.Add(d) }"
	write := fmt.Sprintf("_ = os.WriteFile(%q, nil, 0o600)", t.TempDir()+"/log")
	if p := s.estimate(write + "; " + epoch).Spilling; p.Outcome != memory.Untried || !strings.Contains(p.Sentence(), "not known") {
		t.Errorf("after a side effect: %s", p.Sentence())
	}
	if p := s.estimate(epoch + "; " + write).Spilling; p.Outcome != memory.Runs {
		t.Errorf("before a side effect: %s", p.Sentence())
	}
	p := s.estimate("for { " + epoch + "; if x.Max().Item() < 0 { break } }").Spilling
	if p.Outcome != memory.Runs || p.Moved != memory.Unknown || p.EachIteration < 9*page {
		t.Errorf("with no count: %s", p.Sentence())
	}
}

func TestAnEstimateOfSpillingIsRepeatableAndMovesNothing(t *testing.T) {
	s := newSpillingSession(t, "fill(24)")
	const cell = "for _, d := range data { box = x.Add(d) }"
	before, _ := engine.Current().Describe()
	first := s.estimate(cell).Spilling
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	if second := s.estimate(cell).Spilling; first.Moved != second.Moved || first.EachIteration != second.EachIteration || first.Moved <= 0 {
		t.Errorf("%s\nWith Go's collector busy: %s", first.Sentence(), second.Sentence())
	}
	if after, _ := engine.Current().Describe(); after.Spilled != before.Spilled || after.Fetched != before.Fetched || after.Parked != before.Parked {
		t.Errorf("the figures went from %+v to %+v", before, after)
	}
}

func TestEstimateInsideACellTriesSpilling(t *testing.T) {
	newSpillingSession(t, "").expect(`
		e := tensor.Estimate(func() *tensor.Tensor { for range 60 { kept = append(kept, x.Add(1)) }; return nil })
		fmt.Sprint(e.Fits, e.FitsWithSpill, e.MovedPerIteration>>20, len(kept))`, "false true 2 0")
}
