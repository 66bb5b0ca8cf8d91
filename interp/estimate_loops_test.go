package interp_test

import (
	"math"
	"testing"

	"gokernel/internal/units"
)

// The loops are far too long to run. Their peaks are in units of x.
func TestLoopsAreCutShortWithoutMissingAnything(t *testing.T) {
	const unit = 4 * units.MiB
	for name, c := range map[string]struct {
		cell  string
		peak  float64
		notes []string
	}{
		"steady":                      {"for range n { x = x.Add(1) }", 1, []string{"steady, so 1000000000 iterations are extrapolated"}},
		"growing":                     {"for range n { keep(x.Add(1)) }", 1 + 1e9, []string{"keeps 4 MiB more each iteration"}},
		"down in threes":              {"for i := 3 * n; i > 0; i -= 3 { keep(x.Add(1)) }", 1 + 1e9, nil},
		"captured index":              {"for i := 0; i < n; i++ { func() { keep(x.Add(i)) }() }", 1 + 1e9, nil},
		"a notebook counter":          {"k := 0; for k < n { keep(x.Add(1)); k++ }", 1 + 1e9, nil},
		"a clock":                     {"for t := 0.0; t < 1e6; t += 0.5 { keep(x.Add(t)) }", 1 + 2e6, nil},
		"a length":                    {"for len(kept) < n { keep(x.Add(1)) }", 1 + 1e9, nil},
		"every 1000th":                {"for i := range n { x = x.Add(1); if i%1000 == 999 { keep(x.Add(1)) } }", 1 + 1e6, nil},
		"two periods":                 {"for i := range 3 * n { x = x.Add(1); if i%30 == 7 { keep(x.Add(1)) }; if i%1000 == 0 { keep(x.Add(1)) } }", 1 + 1e8 + 3e6, nil},
		"a mask":                      {"for i := range 1 << 30 { x = x.Add(1); if i&1023 == 5 { keep(x.Add(1)) } }", 1 + 1<<20, nil},
		"a counter that starts again": {"k := 0; for range n { x = x.Add(1); if k++; k == 500 { k = 0; keep(x.Add(1)) } }", 1 + 2e6, nil},
		"a period in a method": {`
			type S struct{ steps int }
			func (s *S) Step() { if s.steps++; s.steps%5000 == 0 { keep(x.Add(1)) }; x = x.Add(1) }
			s := &S{}
			for range n { s.Step() }`, 1 + 2e5, nil},
		"one late iteration": {"for i := range n { x = x.Add(1); if i == 123456789 { keep(tensor.Ones(7, 1024, 1024)) } }", 8, nil},
		"the last iteration": {"for i := range n { x = x.Add(1); if i == n-1 { keep(tensor.Ones(7, 1024, 1024)) } }", 8, nil},
		"after a warm-up":    {"for i := range n { if x = x.Add(1); i >= n-1000 { keep(x.Add(1)) } }", 1001, nil},
		"nested":             {"for range 100000 { for range 10000 { keep(x.Add(1)) }; keep(x.Add(1)) }", 1 + 1e9 + 1e5, nil},
		"nested, with one counter": {
			"step := 0; for range 100000 { for range 10000 { x = x.Add(1); if step++; step%25000 == 0 { keep(x.Add(1)) } } }", 1 + 4e4, nil,
		},
		"a size that it counts": {"size := 0; for range n { x = x.Add(1); size += 1024 }; keep(tensor.Ones(size, 1024))", 1 + 1e9, nil},
		"sizes that step up":    {"for i := range 4000000 { x = tensor.Ones(1+i/1000000, 1024, 1024) }", 8, nil},
		"a last batch that differs": {`
			batches := slices.Repeat([]int{1}, 300000)
			batches[299000] = 9
			for _, b := range batches { x = tensor.Ones(b, 1024, 1024) }`, 10, nil},
		"what it appended is used":   {"var sizes []int; for range 9000 { x = x.Add(1); sizes = append(sizes, 2) }; keep(tensor.Ones(sizes[8999], 1024, 1024))", 3, nil},
		"a size that starts to grow": {"for i := range 100000 { x = x.Add(1); if i%3 == 0 { x = x.Add(tensor.Ones(max(1, i-99989), 1024, 1024).CPU().GPU().Sum()) } }", 11, nil},
		"a size from a float":        {"for i := range 1000000 { x = tensor.Ones(1+int(float64(i)*3.5e-6), 1024, 1024) }", 8, nil},
		"a convergence test":         {"for range n { keep(x.Add(1)); if x.Max().Item() < 1 { break } }", 1 + 1e9, []string{"A branch depends on tensor values at In[2]:1"}},
		"a test that NaN fails":      {"for i := 0; i < n && x.Max().Item() > 1; i++ { keep(x.Add(1)) }", 1 + 1e9, nil},
		"a test in a function":       {"func going() bool { return x.Max().Item() > 1 }; for i := 0; going(); i++ { if i == 50 { keep(x.Add(1)) } }", 2, nil},
		"a test for divergence":      {"for range n { keep(x.Add(1)); if math.IsNaN(x.Max().Item()) { panic(0) } }", 1 + 1e9, nil},
		"no count":                   {"for { x = x.Add(1); if x.Max().Item() < 1 { break } }; keep(x.Add(1))", 2, []string{"its count is unknown: its memory is steady"}},
		"giving up":                  {"for i := 0; x.Max().Item() > 1; i++ { if i > 100 { panic(0) } }; keep(x.Add(1))", 2, nil},
		"no count, and growing":      {"for x.Max().Item() > 1 { keep(x.Add(1)) }", 0, []string{"4 MiB more each iteration, so the real peak may be much higher"}},
		"no end":                     {"for { x = x.Add(1) }; keep(x.Add(1))", 1, []string{"Nothing ends it"}},
		"a time limit":               {"for start := time.Now(); time.Since(start) < time.Hour; { x = x.Add(1) }; keep(x.Add(1))", 2, []string{"unknown"}},
		"chance":                     {"for range n { if x = x.Add(1); rand.Float64() < 1e-30 { keep(x) } }", 1, []string{"could not be foreseen"}},
		"a loaded coin":              {"for range n { if x = x.Add(1); rand.IntN(1) == 1 { keep(x) } }", 1, []string{"could not be foreseen"}},
		"only sizes":                 {"func f(i int) int { return i % 7 / 6 }; size := 0; for i := range 7000 { size += f(i) }; keep(tensor.Ones(size, 1024, 1024))", 1001, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(`import "math/rand/v2"
				x, n := tensor.Ones(1024, 1024), 1_000_000_000
				var kept []*tensor.Tensor
				func keep(t *tensor.Tensor) { kept = append(kept, t) }`)
			e := s.estimate(c.cell, c.notes...)
			if peak := float64(e.Device.Peak) / unit; c.peak > 0 && math.Abs(peak-c.peak) > 0.1+c.peak*1e-8 {
				t.Errorf("the peak is %v, and should be %v; %q", peak, c.peak, e.Notes)
			}
		})
	}
}

func TestLoopsThatLeaveGarbageReachTheHeightsOfAShortRun(t *testing.T) {
	for name, body := range map[string]string{
		"an interface":     "box = x.Add(1)",
		"a sliding window": "if kept = append(kept, x.Add(1)); len(kept) > 20 { kept = kept[1:] }",
		"a queue in place": "if kept = append(kept, x.Add(1)); len(kept) > 50 { copy(kept, kept[1:]); kept[50], kept = nil, kept[:50] }",
		"a ring":           "ring[i%len(ring)] = x.Add(1)",
		"and a period":     "if box = x.Add(1); i%25 == 0 { x = x.Roll(1, 0) }",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run("x := tensor.Ones(64, 64); var kept []*tensor.Tensor; var box any; var ring [40]*tensor.Tensor")
			e := s.estimate("for i := range 1_000_000_000 { "+body+" }", "cut short")
			if peak := s.measure("for i := range 500 { " + body + " }"); e.Device.Peak > peak || e.Device.Peak < peak-1<<14 {
				t.Errorf("estimated %d, measured %d; %q", e.Device.Peak>>14, peak>>14, e.Notes)
			}
		})
	}
}
