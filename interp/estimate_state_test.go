package interp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const notebookState = `
	type Solver struct {
		mu    sync.Mutex
		x     *tensor.Tensor
		steps int
		next  *Solver
	}
	func (s *Solver) Step() { s.x = s.x.Add(1); s.steps++ }
	func scale() float64 { return 2 }
	func first[T any](all []T) T { return all[0] }
	func counter() func() int { n := 0; return func() int { n++; return n } }
	const size = 4
	x, n, tick := tensor.Full(3, size), 7, counter()
	solver := &Solver{x: tensor.Ones(2), next: &Solver{steps: 5}}
	var boxed any = solver.next
	numbers, byName := append(make([]float64, 0, 8), 3, 1, 2), map[string]*tensor.Tensor{"a": x}
	list, grid := []*tensor.Tensor{x, tensor.Zeros(1)}, [][]int{{1, 2}, {3}}
	var text strings.Builder
	var shared sync.Map
	var once sync.Once
	var hits atomic.Int64
	text.WriteString("kept")
	dense, random := mat.NewDense(1, 2, []float64{1, 2}), rand.New(rand.NewPCG(1, 2))
	tensor.Seed(1)` + network + `
	net[0] = nn.Conv2d(1, 4, 3, nn.NoBias()) // before a normalisation a bias's gradient is only rounding, which Adam magnifies and a GPU does not repeat
	opt = nn.Adam(net, 0.01)
	opt.Step(loss)`

const changeEverything = `
	func (s *Solver) Step() { s.x = nil }
	func (s *Solver) String() string { return "changed" }
	func scale() float64 { return 9 }
	func first[T any](all []T) T { return all[1] }
	const size = 5
	type Fresh struct{}
	fresh := tensor.Rand(3)
	x = x.Add(fresh.Sum())
	n := "another type"
	tick(); tick()
	solver.mu.Lock(); solver.Step(); solver.mu.Unlock()
	boxed.(*Solver).steps = first([]int{8, 9}) + int(first(numbers))
	sort.Float64s(numbers)
	numbers = append(numbers, 4)
	copy(list, list[1:]); clear(grid[0]); slices.Reverse(grid)
	byName["b"] = fresh; delete(byName, "a")
	text.WriteString(" and more"); shared.Store(1, fresh); once.Do(func() {}); hits.Add(1)
	dense.Set(0, 0, 9); random.Float64()
	tensor.Seed(2)
	opt.LR = 1; opt.Step(loss); opt.Step(loss)
	gpumem.ResetPeak(); gpumem.SetLimit(1 << 30); gpumem.EmptyCache()
`

func describeState(s *session) string {
	losses := "opt.Step(loss), loss()"
	if onGPU() { // where convolutions add in no fixed order
		losses = `fmt.Sprintf("%.4f %.4f", ` + losses + ")"
	}
	return fmt.Sprint(s.Names(), s.Holdings(), s.run(`
		solver.Step()
		ran := false
		once.Do(func() { ran = true })
		_, stored := shared.Load(1)
		_, isStringer := any(solver).(fmt.Stringer)
		fmt.Sprint(x, n+size, tick(), solver.x, solver.steps, boxed.(*Solver).steps, numbers[:4], byName, list, grid, scale(), first(numbers),
			first([]int{1, 2}), text.String(), stored, ran, hits.Load(), isStringer, dense.At(0, 0), random.Float64(), tensor.Rand(2), `+losses+")"),
		s.run("x, solver, list, byName = nil, nil, nil, nil"), s.run("gpumem.Allocated()"))
}

func TestAnEstimateChangesNothing(t *testing.T) {
	begin := func(t *testing.T) *session {
		s := newSession(t)
		s.run("import (\"math/rand/v2\"; \"gonum.org/v1/gonum/mat\")" + notebookState)
		return s
	}
	want := describeState(begin(t))
	for name, c := range map[string]struct{ ending, failure string }{
		"ended":       {},
		"failed":      {"x.Add(tensor.Ones(9))", "TensorError"},
		"exited":      {"os.Exit(3)", "Exit"},
		"interrupted": {"os.WriteFile(STARTED, nil, 0o600); for { n += \"\" }", "Interrupted"},
		"refused":     {"undefined()", "TypeError"},
	} {
		t.Run(name, func(t *testing.T) {
			s, interrupts := begin(t), make(chan struct{})
			started := filepath.Join(t.TempDir(), "started")
			if c.failure == "Interrupted" {
				go func() {
					for _, err := os.Stat(started); err != nil; _, err = os.Stat(started) {
						time.Sleep(time.Millisecond)
					}
					interrupts <- struct{}{}
				}()
			}
			ending := strings.Replace(c.ending, "STARTED", strconv.Quote(started), 1)
			if _, failure := s.tryEstimate(changeEverything+ending, interrupts); c.failure != "" {
				s.expectError(failure, c.failure)
			} else if failure != nil {
				t.Fatal(failure)
			}
			if got := describeState(s); got != want {
				t.Errorf("the notebook is\n%s\nand should be\n%s", got, want)
			}
			s.fails("fresh", "undefined")
			s.fails("Fresh{}", "undefined")
		})
	}
}

func TestOlderGoroutinesNeverSeeAnEstimate(t *testing.T) {
	s := newSession(t)
	s.run(`
		x, stop, seen := tensor.Ones(64), make(chan bool), make(chan float64)
		for _, pause := range []time.Duration{0, time.Millisecond} {
			go func() {
				own, least := tensor.Zeros(64), 64.0
				for n := 1.0; ; n++ {
					select {
					case <-stop:
						seen <- least + own.Mean().Item() - (n - 1)
						return
					default:
					}
					time.Sleep(pause)
					own, least = own.Add(1), math.Min(least, x.Sum().Item())
				}
			}()
		}`)
	for range 5 {
		if _, failure := s.tryEstimate("for range 300 { x = x.Mul(0) }", nil); failure != nil {
			t.Fatal(failure)
		}
	}
	s.expect("close(stop); fmt.Sprint(<-seen, <-seen)", "64 64")
}

func TestSideEffectsAreNamed(t *testing.T) {
	s, folder := newSession(t), t.TempDir()
	s.run(fmt.Sprintf(`folder := %q; file, _ := os.Create(folder + "/log"); out := make(chan *tensor.Tensor, 1); var w io.Writer = file; once := sync.OnceFunc(func() {})`, folder))
	output := printed(t, func() {
		s.estimate(`
			x := tensor.Ones(4, 4)
			fmt.Println(x.Sum().Item(), x.Greater(0).Sum().Item())
			os.WriteFile(folder+"/note", nil, 0o600)
			fmt.Fprint(file, 1)
			w.Write(nil)
			out <- x
			tensor.Save(folder+"/x.npy", x)
			display.Image(x); display.Live().Image(x); display.Progress(1).Step(); display.Plot(x)
			once()
			go func() { for { time.Sleep(time.Millisecond) } }()`,
			"printed output (In[2]:3), os.WriteFile (In[2]:4), fmt.Fprint (In[2]:5), the method Write (In[2]:6), the use of an older channel (In[2]:7), ",
			"a closure from a compiled package (In[2]:10).", "started at In[2]:11 was still running",
			"x.npy was not saved", "read as NaN at In[2]:3")
	}, &os.Stdout)
	if output != "NaN NaN\n" {
		t.Errorf("it printed %q", output)
	}
	if _, err := os.Stat(folder + "/x.npy"); err == nil {
		t.Error("the tensor was saved")
	}
	if left := s.Goroutines(); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	s.fails("(<-out).Add(1)", "TensorError", "made inside an estimate")
	if e := s.estimate("var b bytes.Buffer; fmt.Fprint(&b, 1); c := make(chan int, 1); c <- 1"); strings.Contains(fmt.Sprint(e.Notes), "side effects") {
		t.Errorf("a cell with no effects has the notes %q", e.Notes)
	}
}

// An estimate runs other code than a run does, and must leave nothing that the run would trip over.
func TestProgramsPrintTheSameInAnEstimateAndAfterIt(t *testing.T) {
	files, _ := filepath.Glob("testdata/programs/*.go")
	s := newSession(t)
	for _, file := range files {
		code, _ := os.ReadFile(file)
		want, _ := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
		if got := printed(t, func() { s.estimate(string(code)) }, &os.Stdout); got != string(want) {
			t.Errorf("%s printed\n%s\nin an estimate; want\n%s", file, got, want)
		}
	}
	if names := s.Names(); len(files) == 0 || len(names) > 0 {
		t.Errorf("%d programs have left %v", len(files), names)
	}
	s.expect(`type P struct{ n int }; func (p P) String() string { return "p" }; fmt.Sprint(slices.Repeat([]P{{1}}, 2), slices.Max([]int{1, 2}))`, "[p p] 2")
}

func TestAnEstimateTakesBackWhatItDoesToPackages(t *testing.T) {
	const source = "package %s\nvar Count = 1\nfunc init() { Count++ }\nfunc Next() int { Count++; return Count }"
	inModule(t, map[string]string{"go.mod": labModule, "a/a.go": fmt.Sprintf(source, "a"), "b/b.go": fmt.Sprintf(source, "b")})
	s := newSession(t)
	s.expect(`import "lab/a"; a.Next()`, "3")
	write(t, "../a/a.go", fmt.Sprintf(source, "a")+"\nfunc init() { Count = 100 }")
	s.estimate("a.Next()")
	s.estimate(`import ("lab/a"; "lab/b"); a.Next(); b.Next()`)
	s.expect("a.Next()", "4")
	s.expect(`import "lab/b"; b.Next()`, "3")
}

func TestAnEstimateThatReplacesWeightsUnreadLeavesThem(t *testing.T) {
	s, file := newSession(t), filepath.Join(t.TempDir(), "weights.npz")
	s.run(fmt.Sprintf("net, p := nn.Linear(4, 4), nn.NewParam(tensor.Ones(3)); nn.Save(%q, net)", file))
	const state = "fmt.Sprint(net.Forward(tensor.Ones(1, 4)).Float64s(), p.Value().Float64s(), gpumem.Allocated())"
	before, replace := s.run(state), fmt.Sprintf("nn.Load(%q, net); p.Set(tensor.Full(1, 3))", file)
	s.estimate(replace)
	if after := s.run(state); after != before {
		t.Errorf("the estimate changed %s to %s", before, after)
	}
	s.run(replace)
	if after := s.run(state); after != before {
		t.Errorf("a run after it changed %s to %s", before, after)
	}
}
