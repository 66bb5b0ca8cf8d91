package interp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A real run of these never converges, and keeps every iterate.
const solver = `
	x, tol := tensor.Ones(128, 128), 1e-30
	var kept []*tensor.Tensor
	func step() float64 { x = x.Mul(0.9); kept = append(kept, x); return x.Max().Item() }`

func TestNoTestOfValuesEndsALoopEarly(t *testing.T) {
	for name, cell := range map[string]string{
		"a flag that NaN clears": "going := true; for i := 0; i < 50 && going; i++ { going = step() > tol }",
		"a flag that NaN sets":   "done := false; for i := 0; i < 50 && !done; i++ { if r := step(); r < tol || math.IsNaN(r) { done = true } }",
		"two of them":            "done := false; for i := 0; i < 50 && !done; i++ { r := step(); if math.IsNaN(r) { done = true }; if math.IsNaN(2*r) { done = true } }",
		"two tolerances":         "for range 50 { r := step(); if more := r > tol && r > 2*tol; !more { break } }",
		"a least count":          "r := 1.0; for i := 0; i < 50 && (r > tol || i < 3); i++ { r = step() }",
		"a second result":        "func next() (float64, bool) { r := step(); return r, r > tol }; for range 50 { if _, more := next(); !more { break } }",
		"a method":               "type S struct{ i int; r float64 }; func (s *S) More() bool { return s.r > tol && s.i < 50 }; for s := (&S{r: 1}); s.More(); s.i++ { s.r = step() }",
		"an iterator":            "func fifty(yield func() bool) { for range 50 { if !yield() { return } } }; for range fifty { if !(step() > tol) { break } }",
		"a recursion":            "func solve(n int) { if n > 0 && step() > tol { solve(n-1) } }; solve(50)",
		"patience":               "best, bad := 9.0, 0; for range 50 { if r := step(); r < best { best, bad = r, 0 } else if bad++; bad == 5 { break } }",
		"the best so far":        "best := 9.0; for range 50 { x = x.Mul(0.9); if r := x.Max().Item(); r < best { best, kept = r, append(kept, x) } }",
		"a check that panics":    `func check(r float64) { if math.IsNaN(r) { panic("diverged") } }; for range 50 { check(step()) }`,
		"a check with an error":  `func check(r float64) error { if r != r { return io.EOF }; return nil }; for range 50 { if check(step()) != nil { break } }`,
		"a complex check":        "for range 50 { if step(); cmplx.IsNaN(x.Sum().Complex128s()[0]) { break } }",
		"Bools":                  "for range 50 { if step(); !x.IsFinite().All().Bools()[0] { panic(0) } }",
		"Ints":                   "for range 50 { if step(); x.Greater(tol).Sum().Ints()[0] == 0 { break } }",
		"a line search that gives up": `
			for range 50 {
				found := false
				for t := 1.0; t > 1e-3; t /= 2 { if x.Mul(1-3*t).Norm().Item() < x.Norm().Item() { found = true; break } }
				if !found { break }
				step()
			}`,
		"what follows convergence": `
			func solve() error { for range 50 { if step() < 0.0052 { return nil } }; return io.EOF }
			if solve() == nil { x = tensor.Ones(9, 128, 128) }`,
		"the best of a sweep": "var errs []float64; for range 5 { errs = append(errs, step()) }; y := kept[slices.Index(errs, slices.Min(errs))].FFT2()",
		"an index":            "i := int(x.ArgMax().Item()); y := x.Slice(tensor.At(i / 128)).Add(1)",
		"arguments":           "r := x.Max().Item(); display.Image(x, display.Range(0, r)); nn.Adam(nn.Linear(2, 2), 1/r, nn.WeightDecay(r)); y := x.FFT2()",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(solver)
			e := s.estimate(cell)
			if peak := s.measure(cell); e.Device.Peak != peak || e.Partial {
				t.Errorf("estimated %d, measured %d; %q", e.Device.Peak, peak, e.Notes)
			}
		})
	}
}

func TestEstimateInsideACellTriesOtherWays(t *testing.T) {
	s := newSession(t)
	s.run(solver)
	s.expect(`
		e := tensor.Estimate(func() *tensor.Tensor { for i, on := 0, true; i < 50 && on; i++ { on = step() > tol }; return nil })
		fmt.Sprint(e.Peak>>16, e.Partial, len(kept))`, "50 false 0")
}

func TestOtherWaysAreNeitherHeardNorActedOn(t *testing.T) {
	s, folder := newSession(t), t.TempDir()
	s.run(solver)
	output := printed(t, func() {
		e := s.estimate(fmt.Sprintf(`fmt.Println("once"); if step() > tol { y := x.FFT2(); os.WriteFile(%q+"/best", nil, 0o600); _ = y.Size() }`, folder), "Not every way")
		if !e.Partial {
			t.Error("the figures pass for whole")
		}
	}, &os.Stdout)
	if files, _ := os.ReadDir(folder); output != "once\n" || len(files) > 0 {
		t.Errorf("it printed %q and wrote %v", output, files)
	}
}

func TestAnotherWayDoesNotActThroughAVariable(t *testing.T) {
	s, folder := newSession(t), t.TempDir()
	s.run(solver)
	s.run("import \"os\"\nremove := os.Remove")
	s.estimate(fmt.Sprintf(`if step() > tol { y := x.FFT2(); remove(%q); _ = y.Size() }`, folder), "Not every way")
	if _, err := os.Stat(folder); err != nil {
		t.Error(err)
	}
}

func TestOtherWaysHideNoFailure(t *testing.T) {
	s := newSession(t)
	s.run(solver)
	_, failure := s.tryEstimate("for i, done := 0, false; !done; i++ { if done = step() < tol; i == 2 { x.Add(tensor.Ones(3)) } }", nil)
	s.expectError(failure, "TensorError")
	s.estimate(`func solve() { for range 9 { if step() < tol { return } }; panic("no convergence") }; solve()`, "which a real run may also do", "no convergence")
	_, failure = s.tryEstimate(`tensor.Save("a.npy", x); if _, err := tensor.Load("a.npy"); err != nil { panic(err) }`, nil)
	s.expectError(failure, "a.npy was not saved")
}

func TestFiguresThatRestOnValuesArePartial(t *testing.T) {
	for cell, note := range map[string]string{
		"y := tensor.Ones(x.Sum().To(tensor.Int64).Ints()[0], 8)": "is empty",
		"func solve() { if step() > tol { solve() } }; solve()":   "Not every way",
	} {
		s := newSession(t)
		if s.run(solver); !s.estimate(cell, note).Partial {
			t.Errorf("%s passes for whole", cell)
		}
	}
}

func TestAHistoryOfNumbersKeepsUpWithSkips(t *testing.T) {
	const loop = `var h []float64
		for i := range 4_000_000 { x = x.Add(1); h = append(h, x.Max().Item()); if i > 0 && h[i-1]-h[i] < tol { break } }
		kept = append(kept, tensor.Ones(len(h), 1024))`
	for _, cell := range []string{loop, "{" + loop + "}"} {
		s := newSession(t)
		s.run(solver)
		e := s.estimate(cell, "cut short")
		if e.Device.Peak>>20 != 4_000_000*4096>>20 || strings.Contains(fmt.Sprint(e.Notes), "foreseen") {
			t.Errorf("the peak is %d; %q", e.Device.Peak, e.Notes)
		}
	}
}
