package interp_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	milestones = `
		x, milestones := tensor.Rand(128, 128), []int{100_000, 200_000, 300_000}
		func double() { n := x.Shape()[0] * 2; x = x.Resize(n, n) }`
	milestonesPeak, milestonesPeakOnGPU = 7_348_224, 7 << 20
)

func loopOf(count int, body string) string {
	return fmt.Sprintf("for i := range %d { %s; x = x.Add(1) }", count, body)
}

func TestMilestonesAreForeseen(t *testing.T) {
	for name, body := range map[string]string{
		"Contains":          "if slices.Contains(milestones, i) { n := x.Shape()[0] * 2; x = x.Resize(n, n) }",
		"an inner loop":     "for _, m := range milestones { if i == m { double() } }",
		"a scalar loop":     "hit := false; for _, m := range milestones { hit = hit || i == m }; if hit { double() }",
		"a shared function": "is := func(m int) bool { return i == m }; if is(100_000) || is(200_000) || is(300_000) { double() }",
		"ContainsFunc":      "if slices.ContainsFunc(milestones, func(m int) bool { return m == i }) { double() }",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(milestones)
			e := s.estimate(loopOf(400_000, body), "cut short")
			want := int64(milestonesPeak)
			if onGPU() {
				want = milestonesPeakOnGPU
			}
			if e.Device.Peak != want || e.Partial {
				t.Errorf("the peak is %d, and partial is %t; %q", e.Device.Peak, e.Partial, e.Notes)
			}
		})
	}
}

func TestALoopThatCannotBeForeseenIsPartial(t *testing.T) {
	for name, c := range map[string]struct{ setup, cell string }{
		"a compiled search":     {"", loopOf(1e9, "if k := sort.SearchInts(milestones, i); k < 3 && milestones[k] == i { double() }")},
		"a compiled test":       {"", loopOf(1e9, `if strings.HasSuffix(strconv.Itoa(i), "00000") { double() }`)},
		"a string":              {"", loopOf(1e9, `if fmt.Sprint(i) == "100000" { double() }`)},
		"a struct":              {"type at struct{ epoch, step int }", loopOf(1e9, "if (at{0, i}) == (at{0, 100_000}) { double() }")},
		"a map":                 {"due := map[[2]int]bool{{0, 100_000}: true}", loopOf(1e9, "if due[[2]int{0, i}] { double() }")},
		"a long list":           {"long := append(make([]int, 1000), 100_000)", loopOf(1e9, "if slices.Contains(long, i+1) { double() }")},
		"a function's two uses": {"", loopOf(1e9, "if slices.Contains(milestones, i) || slices.Contains(milestones, 7) { double() }")},
		"a flat start":          {"", loopOf(1e9, "if math.Max(float64(i), 1e5) == 1e5+1 { double() }")},
		"chance":                {"", loopOf(1e9, "if rand.Float64() < 1e-30 { double() }")},
		"chance, and no count":  {"", "for x.Max().Item() > 0 { x = x.Add(1); if rand.Float64() < 1e-30 { double() } }"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(`import "math/rand/v2"` + milestones + "\n" + c.setup)
			e := s.estimate(c.cell, "could not be foreseen")
			if !e.Partial {
				t.Errorf("a peak of %d passes for whole; %q", e.Device.Peak, e.Notes)
			}
		})
	}
}

func TestACounterThatSteersNothingLeavesALoopWhole(t *testing.T) {
	for name, body := range map[string]string{
		"a title":       `_ = fmt.Sprintf("step %d", i)`,
		"a schedule":    "x = x.Mul(math.Cos(float64(i) / 1e5))",
		"a stopwatch":   "start := time.Now(); x = x.Mul(2); _ = fmt.Sprint(time.Since(start))",
		"a filled list": "var row [1000]float64; for j := range row { row[j] = float64(i + j) }",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(milestones)
			e := s.estimate(loopOf(400_000, body), "cut short")
			if e.Partial {
				t.Errorf("it is partial: %q", e.Notes)
			}
		})
	}
}

func TestCompiledCodeThatIsGivenTensorValuesIsPartial(t *testing.T) {
	const setup = `
		import "gonum.org/v1/gonum/optimize"
		x := tensor.Rand(128, 128)
		var hist []*tensor.Tensor
		p := optimize.Problem{Func: func(v []float64) float64 { hist = append(hist, x.Mul(v[0])); return x.Sub(v[0]).Square().Mean().Item() + v[1]*v[1] }}`
	const search = "optimize.Minimize(p, []float64{1, 2}, &optimize.Settings{FuncEvaluations: 100}, &optimize.NelderMead{})"
	for cell, partial := range map[string]bool{
		search: true,
		"optimize.Minimize(p, []float64{1, 2}, &optimize.Settings{FuncEvaluations: 100, Concurrent: 2}, &optimize.NelderMead{})": true,
		"search := optimize.Minimize; search(p, []float64{1, 2}, nil, &optimize.NelderMead{})":                                   true,
		"p.Func = func(v []float64) float64 { hist = append(hist, x.Mul(v[0])); return v[0] * v[0] }; " + search:                 false,
		"r := x.Max().Item(); p.Func = func(v []float64) float64 { return r * v[0] }; " + search:                                 false,
		"new(sync.Once).Do(func() { p.Func([]float64{1, 2}) })":                                                                  false,
	} {
		s := newSession(t)
		s.run(setup)
		e := s.estimate(cell)
		if e.Partial != partial || strings.Contains(fmt.Sprint(e.Notes), "may call the cell's functions more often") != partial {
			t.Errorf("%s\npartial is %t; %q", cell, e.Partial, e.Notes)
		}
	}
}
