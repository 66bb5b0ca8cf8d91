package interp_test

import (
	"strings"
	"testing"
)

const huge = "func huge() *tensor.Tensor { return tensor.Ones(1 << 36).FFT().Abs().Sum() }\n"

// runsOut checks that a cell runs out of memory, and that its error calls nothing mixed.
func (s *session) runsOut(code string) {
	s.t.Helper()
	_, failure := s.try(code, nil)
	s.expectError(failure, "OutOfMemory")
	if saysMixed(failure.Message) {
		s.t.Errorf("%s\ngave %v", code, failure)
	}
}

func saysMixed(message string) bool {
	return strings.Contains(message, "may be mixed") || strings.Contains(message, "mid-iteration")
}

func TestASolverThatRanOutOfMemoryResumes(t *testing.T) {
	s := newSession(t)
	s.run(`
		type Solver struct{ x *tensor.Tensor; k int }
		func (s *Solver) Step() { s.k++; s.x = s.x.FFT2().IFFT2().Real().Add(1) }
		s := &Solver{x: tensor.Zeros(1024, 1024)}
		gpumem.SetLimit(8 << 20)`)
	s.runsOut("for s.k < 3 { s.Step() }")
	s.run("gpumem.SetLimit(1 << 30)\nfor s.k < 3 { s.Step() }")
	s.expect("fmt.Sprint(s.k, s.x.Mean().Item())", "3 3")
}

func TestRunningOutOfMemoryPutsBackEveryKindOfStore(t *testing.T) {
	s := newSession(t)
	s.run(huge + `
		type St struct { x *tensor.Tensor; n int }
		type holder struct {
			p *St; l []*tensor.Tensor; boxed any; empty *tensor.Tensor; value St
			k int; name string; numbers []float64; array [3]int; counts map[string]int; err error
		}
		one := tensor.Ones(2)
		m := map[string]*tensor.Tensor{"x": one.Add(1)}
		h := &holder{p: &St{one.Add(2), 1}, l: []*tensor.Tensor{one.Add(3), one.Add(4)}, boxed: one.Add(5), value: St{one.Add(6), 2},
			name: "a", numbers: []float64{1, 2, 3}, counts: map[string]int{"a": 1}, err: io.EOF}
		bump, count := func() (func(), func() int) { n := 0; return func() { n++ }, func() int { return n } }()
		total, sink := 0, one
		func state() string {
			return fmt.Sprint(m, h.p.x, h.p.n, h.l, h.boxed, h.empty == nil, h.value.x, h.value.n,
				h.k, h.name, h.numbers, h.array, h.counts, h.err, count(), total, gpumem.Allocated())
		}`)
	want := s.run("state()")
	for _, code := range []string{
		`m["x"] = m["x"].Add(huge())`, `h.p = &St{h.p.x.Add(huge()), 5}`, `h.l = []*tensor.Tensor{h.l[0].Add(huge())}`,
		`m["new"] = huge()`, `delete(m, "x")`, `clear(m)`, `h.boxed = huge()`, `h.empty = huge()`, `h.err = nil`,
		`h.l = append(h.l[:1], huge())`, `h.l = append(h.l, huge())`, `copy(h.l, h.l[1:])`, `clear(h.l)`, `h.l = slices.Delete(h.l, 0, 1)`,
		`h.k++; h.name += "b"; h.array[1] = 4; h.numbers[2] = 0; bump()`, `h.value = St{x: huge()}`,
		`h.value = St{huge(), 7}; h.value.n++`, `h.value.n++; h.value = St{huge(), 7}`,
		`h.numbers = append(h.numbers[:1], 9)`, `copy(h.numbers, h.numbers[1:])`, `clear(h.numbers)`,
		`h.counts["a"]++; h.counts["b"] = 1`, `delete(h.counts, "a")`, `clear(h.counts)`,
		`for i := range h.numbers { h.numbers[i] *= 2 }`, `for i := range 100_000 { total += i }`,
		`local := make([]int, 100_000); for i := range local { local[i] = i }; h.k = local[7]`,
		`h.k++; defer func() { panic(recover()) }(); sink = huge(); sink.Item()`,
		`h.k++; h.p.x = one; make([]float64, 1<<40)[0] = 1`,
		`for { h.k++; one.Add(1).Sum().Item(); h.p.x = huge() }`,
		`for range 1 { h.k++; for range 100 { h.p.n++; one.Add(1).Sum().Item() }; h.p.x = huge() }`,
	} {
		s.runsOut("func() {\n" + code + "\nsink = huge()\n}()")
		if got := s.run("state()"); got != want {
			t.Fatalf("%s\nleft %s\nwant %s", code, got, want)
		}
	}
}

func TestAnErrorNamesWhatCouldNotBePutBack(t *testing.T) {
	for code, want := range map[string]string{
		"sort.Ints(numbers)": "whatever sort.Ints changed at In[2]:3",
		"r.Float64()":        "the random numbers that rand.Rand.Float64 drew at In[2]:3",
		"tensor.Rand(2)":     "the random numbers that tensor.Rand drew at In[2]:3",
		"writer.Write(nil)":  "whatever strings.Builder.Write changed at In[2]:3",
		"queue <- 1":         "the channel operation at In[2]:3",
		"go func() {}()":     "the goroutine started at In[2]:3",
		"history = nil":      "what was set to nil at In[2]:3",
		"opt.Step(func() *tensor.Tensor { return w.Value().Sum() })": "what nn.Optimizer.Step changed at In[2]:3",
		"for i := range numbers { numbers[i]++ }":                    "after the undo log was full",
		"x = x.Add(1); x.Sum().Item()":                               "The enclosing loop at In[2]:1 was mid-iteration",
	} {
		s := newSession(t)
		s.run(huge + `
			import "math/rand/v2"
			k, x, numbers, queue, r := 0, tensor.Ones(2), make([]int, 5000), make(chan int, 1), rand.New(rand.NewPCG(1, 2))
			history, w := []*tensor.Tensor{x}, nn.NewParam(x)
			opt := nn.SGD(w, 0.1)
			var writer io.Writer = &strings.Builder{}`)
		s.fails("for {\nk++\n"+code+"\nx = huge()\n}", "OutOfMemory", want)
		s.expect("x.Sum().Item() > 0", "true")
	}
}

func TestAFailedStepTakesItsIterationBack(t *testing.T) {
	s := newSession(t)
	s.run(huge + "k, w := 0, nn.NewParam(tensor.Ones(2)); opt := nn.SGD(w, 1)")
	s.runsOut(`
		for {
			k++
			opt.Step(func() *tensor.Tensor {
				loss := w.Value().Sum()
				if loss.Item(); k == 3 { loss = loss.Add(huge()) }
				return loss
			})
		}`)
	s.expect("fmt.Sprint(k, w.Value().Float64s())", "2 [-1 -1]")
}

func TestAFlushThatFollowsAnotherInOneCallRestoresNoReleasedTensor(t *testing.T) {
	s := newSession(t)
	s.run("last, w := tensor.Ones(2), nn.NewParam(tensor.Ones(1 << 20)); opt := nn.Adam(w, 1); gpumem.SetLimit(12 << 20)")
	s.fails("opt.Step(func() *tensor.Tensor { last = last.Add(1); return w.Value().Mul(w.Value()).Sum() })", "OutOfMemory")
	s.expect("last.Float64s()", "[2 2]")
}

func TestCodeThatRecoversKeepsWhatItSetUp(t *testing.T) {
	s := newSession(t)
	s.expect(huge+`
		type search struct { tries int; notes map[string]any; best map[string]*tensor.Tensor; failed *tensor.Tensor }
		func (s *search) try() {
			defer func() { recover(); s.notes["recovered"] = true }()
			s.tries++
			s.notes = map[string]any{}
			s.notes["tries"] = s.tries
			s.best["x"], s.failed = huge(), huge()
			s.failed.Item()
		}
		found := &search{best: map[string]*tensor.Tensor{"x": tensor.Ones(2)}}
		found.try()
		fmt.Sprint(found.tries, found.notes, found.best["x"].Float64s())`, "1 map[recovered:true tries:1] [1 1]")
	s.expect("found.failed == nil", "true")
	s.expect("found = nil; gpumem.Allocated() <= 512", "true")
	s.expectAllocated(0)
}

func TestTheUndoLogKeepsNoTensorPastAFlush(t *testing.T) {
	s := newSession(t)
	s.expect(`
		type counted struct { x *tensor.Tensor; n int }
		func (c *counted) bump() { c.n++ }
		func work() { c := &counted{x: tensor.Rand(1024, 1024)}; c.x.Sum().Item(); c.bump() }
		gpumem.SetLimit(16 << 20)
		done := 0
		for range 1 { for range 20 { work(); done++ } }
		done`, "20")
}

func TestABuiltInThatRunsAsAGoroutineLeavesItsStartersLogAlone(t *testing.T) {
	newSession(t).expect(`
		n := 0
		for range 100 { done := make(chan bool); go close(done); n++; <-done }
		n`, "100")
}
