package interp_test

import (
	"runtime"
	"strings"
	"testing"
	"time"
)

const bowl = `p := optimize.Problem{
	Func: func(x []float64) float64 { return floats.Dot(x, x) + x[0]*x[0] + 5 },
	Grad: func(g, x []float64) { floats.ScaleTo(g, 2, x); g[0] *= 2 },
	Hess: func(h *mat.SymDense, x []float64) { for i := range x { h.SetSym(i, i, 2) }; h.SetSym(0, 0, 4) },
}
type settings = optimize.Settings
func minimize(s *settings, m optimize.Method) float64 { r, _ := optimize.Minimize(p, []float64{1, 2}, s, m); return r.F }
`

// expectNoMoreGoroutines waits for gonum's to wind down.
func expectNoMoreGoroutines(t *testing.T, before int) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines have become %d", before, runtime.NumGoroutine())
		}
	}
}

func TestEveryMethodStillFindsTheMinimum(t *testing.T) {
	s := newSession(t)
	s.run(bowl)
	s.run(`import "math/rand/v2"`)
	for _, method := range []string{"BFGS", "LBFGS", "CG", "GradientDescent", "Newton", "NelderMead", "CmaEsChol"} {
		fields := ""
		if method == "CmaEsChol" { // whose random search sometimes stops early
			fields = "Src: rand.NewPCG(1, 2), Population: 40"
		}
		for _, settings := range []string{"nil", "&settings{Concurrent: 3}"} {
			s.expect("math.Abs(minimize("+settings+", &optimize."+method+"{"+fields+"})-5) < 1e-3", "true")
		}
	}
}

func TestAFailureAnywhereInASearchIsTheCallers(t *testing.T) {
	s := newSession(t)
	s.run(bowl + `
		type bad struct{ *optimize.BFGS; op optimize.Operation }
		func (b bad) Run(ask chan<- optimize.Task, results <-chan optimize.Task, tasks []optimize.Task) {
			if b.op == 0 { panic("in Run") }
			ask <- optimize.Task{Op: b.op}
			for range results {}
			close(ask)
		}
		type recorder struct{}
		func (recorder) Init() error { return nil }
		func (recorder) Record(_ *optimize.Location, _ optimize.Operation, s *optimize.Stats) error { _ = 1 / (3 - s.FuncEvaluations); return nil }
		type converger struct{}
		func (converger) Init(int) {}
		func (converger) Converged(*optimize.Location) optimize.Status { panic("in Converged") }
		type searcher struct{ optimize.Backtracking }
		func (*searcher) Iterate(_, _ float64) (optimize.Operation, float64, error) { panic("in Iterate") }
		type rander struct{}
		func (rander) Rand([]float64) []float64 { panic("in Rand") }`)
	before := runtime.NumGoroutine()
	for arguments, want := range map[string]string{
		"nil, &optimize.BFGS{Linesearcher: &optimize.Backtracking{ContractionFactor: 2}}": "ContractionFactor",
		"nil, &optimize.CG{AngleRestartThreshold: 7}":                                     "AngleRestartThreshold",
		"nil, &optimize.LBFGS{Store: -1}":                                                 "out of range",
		"nil, &optimize.Newton{Increase: 0.5}":                                            "Increase",
		"nil, &optimize.NelderMead{InitialVertices: [][]float64{{1, 2}}}":                 "neldermead",
		"nil, &optimize.CmaEsChol{Population: -1}":                                        "population",
		"nil, &optimize.GuessAndCheck{}":                                                  "nil pointer",
		"&settings{Concurrent: -1}, &optimize.BFGS{}":                                     "optimize:",
		"&settings{Concurrent: 1 << 40}, &optimize.GuessAndCheck{Rander: rander{}}":       "OutOfMemory",
		"&settings{Concurrent: 4}, &optimize.GuessAndCheck{Rander: rander{}}":             "in Rand",
		"nil, &optimize.LBFGS{Store: 1 << 40}":                                            "OutOfMemory",
		"nil, &optimize.CmaEsChol{Population: 1 << 40}":                                   "OutOfMemory",
		"nil, &optimize.BFGS{Linesearcher: &searcher{}}":                                  "in Iterate",
		"&settings{Recorder: recorder{}}, nil":                                            "divide by zero",
		"&settings{Converger: converger{}}, nil":                                          "in Converged",
		"nil, bad{&optimize.BFGS{}, 0}":                                                   "in Run",
		"nil, bad{&optimize.BFGS{}, optimize.PostIteration}":                              "cannot ask for",
		"nil, bad{&optimize.BFGS{}, optimize.FuncEvaluation}":                             "no location",
	} {
		s.fails("minimize("+arguments+")", want)
	}
	for _, method := range []string{"&optimize.BFGS{}", "&optimize.Newton{}", "&optimize.NelderMead{}", "&optimize.CmaEsChol{}", "bad{BFGS: &optimize.BFGS{}}"} {
		s.fails("optimize.Minimize(p, make([]float64, 1<<21), nil, "+method+")", "OutOfMemory")
	}
	s.run("calls := new(atomic.Int32); p.Func = func(x []float64) float64 { if calls.Add(1)%9 == 0 { panic(`in Func`) }; return 5 + x[0]*x[0] }")
	const concurrent = "minimize(&settings{Concurrent: 2}, &optimize.CmaEsChol{})"
	s.fails(concurrent, "in Func")
	s.expect("func() (v any) { defer func() { v = recover() }(); return "+concurrent+" }()", "in Func")
	expectNoMoreGoroutines(t, before)
}

func TestAnInterruptSaysWhetherItStoppedACallbackHalfway(t *testing.T) {
	const search = "optimize.Minimize(optimize.Problem{Func: cost}, []float64{1, 2}, &optimize.Settings{Concurrent: n, Converger: optimize.NeverTerminate{}}, " +
		"&optimize.GuessAndCheck{Rander: distmv.NewUnitUniform(2, nil)})"
	for _, n := range []string{"1", "2"} {
		s := newSession(t)
		s.run("n := " + n + "; var begun, ended atomic.Int32")
		before := runtime.NumGoroutine()
		failure := s.interrupt("func cost([]float64) float64 { "+arm+"for {} }\n"+search, 0, 1)
		s.expectError(failure, "A callback of optimize.Minimize was stopped halfway")
		if strings.Contains(failure.Message, "iteration") {
			t.Errorf("it says %q", failure.Message)
		}
		failure = s.interrupt("func cost([]float64) float64 { begun.Add(1); "+arm+"for range 5 { time.Sleep(time.Millisecond) }; ended.Add(1); return 1 }\n"+search, 0, 1)
		if s.expectError(failure, "stopped at In[3]:2."); strings.Contains(failure.Message, "halfway") {
			t.Errorf("it says %q", failure.Message)
		}
		s.expect("begun.Load() - ended.Load()", "0")
		expectNoMoreGoroutines(t, before)
	}
	s := newSession(t)
	s.expectError(s.interrupt("m := mat.NewDense(2, 2, nil); m.Apply(func(int, int, float64) float64 { "+arm+"for {} }, m)", 0, 1),
		"stopped at In[1]:1. A callback of mat.Dense.Apply was stopped halfway")
}

func TestACompiledCallTooLargeForTheHostIsAnError(t *testing.T) {
	s := newSession(t)
	s.run("const n = 1 << 21; v := mat.NewVecDense(n, nil); d := mat.NewDiagDense(n, nil); var m mat.Dense; var sym mat.SymDense")
	for _, code := range []string{
		"mat.NewDense(n, n, nil)", "mat.NewDense(1<<32, 1<<32, nil)", "mat.NewCDense(n, n, nil)", "mat.NewSymDense(n, nil)",
		"mat.NewTriDense(n, mat.Upper, nil)", "mat.NewVecDense(n*n, nil)", "mat.NewDiagDense(n*n, nil)", "mat.NewTridiag(n*n, nil, nil, nil)",
		"mat.NewBandDense(n, n, n-1, 0, nil)", "mat.NewSymBandDense(n, n-1, nil)", "mat.NewTriBandDense(n, n-1, mat.Upper, nil)",
		"mat.NewDiagonalRect(n*n, n*n, nil)", "f := mat.NewDense; f(n, n, nil)",
		"m.ReuseAs(n, n)", "m.Grow(n, n)", "sym.ReuseAsSym(n)", "sym.GrowSym(n)", "new(mat.VecDense).ReuseAsVec(n * n)",
		"m.Mul(v, v.T())", "m.Product(v, v.T())", "m.Outer(1, v, v)", "m.Kronecker(v, v)", "sym.SymOuterK(1, v)",
		"mat.DenseCopyOf(d)", "m.CloneFrom(d)", "m.Add(d, d)", "m.Scale(2, d)", "m.Inverse(d)", "m.Stack(d, d)", "mat.Det(d)",
		"m.Solve(v.T(), mat.NewVecDense(1, nil))", "new(mat.SVD).Factorize(v, mat.SVDFull)", "new(mat.LQ).Factorize(v.T())",
		"var qr mat.QR; qr.Factorize(v); qr.QTo(&m)", "stat.CovarianceMatrix(&sym, v.T(), nil)",
		"var c mat.ClonerFrom = &m; c.CloneFrom(d)", "struct{ *mat.Dense }{&m}.Outer(1, v, v)",
		"combin.Permutations(18, 18)", "combin.Combinations(50, 25)", "combin.Cartesian([]int{n, n})",
		`strings.Repeat("a", n*n)`, "new(bytes.Buffer).Grow(n * n)", "image.NewRGBA(image.Rect(0, 0, n, n))",
	} {
		s.fails(code, "OutOfMemory")
	}
	s.fails("mat.NewDense(-n, -n, nil)", "negative dimension")
	s.expect("m.Mul(v.T(), v); m.Product(v.T(), v); new(mat.SVD).Factorize(v, mat.SVDThin); m.Dims()", "1 1")
}
