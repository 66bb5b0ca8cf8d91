package interp_test

import (
	"context"
	"fmt"
	"os"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
)

// unit is the size of a tensor of shape [64 64].
const unit = 64 * 64 * 4

func (s *session) expectAllocated(tensors int64) {
	s.t.Helper()
	if got := gpumem.Allocated(); got != tensors*unit {
		s.t.Errorf("after cell %d, %v tensors' worth is allocated, want %d", s.count, float64(got)/unit, tensors)
	}
}

func collections() uint64 {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Each solver leaves its iterate's mean in result. Those that are counted need no collection.
var solvers = map[string]struct {
	code    string
	counted bool
}{
	"notebook variables": {`
		x, y := fresh(), fresh()
		for range N {
			next := smooth(y).Add(1)
			x, y = next, next.Add(next.Sub(x).Mul(0))
		}
		result = x.Mean().Item()`, true},
	"locals": {`
		func solve(x *tensor.Tensor) (best *tensor.Tensor) {
			defer func() {}()
			for i := 0; i < N; i++ {
				if x = smooth(x).Add(1); x.Norm().Item() > 0 {
					best = x
				}
			}
			return
		}
		result = solve(fresh()).Mean().Item()`, true},
	"a struct with a Step method": {`
		type solver struct{ x, y *tensor.Tensor }
		func (s *solver) Step() { s.x, s.y = smooth(s.x).Add(1), s.x }
		var s interface{ Step() } = &solver{x: fresh()}
		for range N { s.Step() }
		result = s.(*solver).x.Mean().Item()`, true},
	"a struct by value": {`
		type state struct{ x [2]*tensor.Tensor }
		func step(s state) state { return state{[2]*tensor.Tensor{smooth(s.x[0]).Add(1), s.x[0]}} }
		s := state{}
		s.x[0] = fresh()
		for range N { s = step(s) }
		result = s.x[0].Mean().Item()`, true},
	"a closure": {`
		step := func() func() *tensor.Tensor {
			x := fresh()
			return func() *tensor.Tensor { x = smooth(x).Add(1); return x }
		}()
		for range N - 1 { step() }
		result = step().Mean().Item()`, true},
	"a slice and a map": {`
		ring, named := []*tensor.Tensor{fresh(), nil}, map[string]*tensor.Tensor{}
		for range N {
			named["next"] = smooth(ring[0]).Add(1)
			copy(ring[1:], ring)
			ring[0] = named["next"]
			delete(named, "next")
			fmt.Fprint(io.Discard, ring[0].Slice(tensor.At(0), tensor.At(0)))
		}
		result = ring[0].Mean().Item()`, true},
	"interfaces and fresh slices": {`
		var x any = fresh()
		for range N {
			parts := []*tensor.Tensor{smooth(x.(*tensor.Tensor))}
			x = parts[0].Add(1)
		}
		result = x.(*tensor.Tensor).Mean().Item()`, false},
}

func TestSolversRunInFlatMemory(t *testing.T) {
	measure := func(t *testing.T, code string, iterations int) (peak int64, forced uint64) {
		s := newSession(t)
		s.run(`
			var result float64
			func fresh() *tensor.Tensor { return tensor.Zeros(64, 64) }
			func smooth(x *tensor.Tensor) *tensor.Tensor { return x.Add(x.Roll(1, 0)).Div(2) }`)
		before := collections()
		s.run(strings.ReplaceAll(code, " N", " "+strconv.Itoa(iterations)))
		peak, forced = gpumem.Peak(), collections()-before
		s.expect("result", strconv.Itoa(iterations))
		return peak, forced
	}
	plain, _ := measure(t, solvers["notebook variables"].code, 20)
	for name, solver := range solvers {
		t.Run(name, func(t *testing.T) {
			iterations := 10_000
			if !solver.counted {
				iterations = 500
			}
			short, _ := measure(t, solver.code, 20)
			long, forced := measure(t, solver.code, iterations)
			if short != long {
				t.Errorf("20 iterations peak at %d bytes, and %d at %d", short, iterations, long)
			}
			if solver.counted && (forced > 1 || long > 2*plain) {
				t.Errorf("%d collections, and a peak of %d bytes where plain variables have %d", forced, long, plain)
			}
		})
	}
}

func TestOnlyWhatIsReachableHoldsMemory(t *testing.T) {
	s := newSession(t)
	s.run("func fresh() *tensor.Tensor { return tensor.Rand(64, 64) }")
	for _, step := range []struct {
		code    string
		tensors int64
	}{
		{"fresh()", 0},
		{"x := fresh(); alias := x", 1},
		{"x := fresh()", 2},
		{"alias := 0", 1},
		{"list := []*tensor.Tensor{x, fresh()}; boxed := any(fresh())", 3},
		{"queue := make(chan *tensor.Tensor, 1); queue <- fresh()", 4},
		{"get := func() func() any { captured := fresh(); return func() any { return captured } }()", 5},
		{"list, boxed, get = nil, nil, nil; <-queue", 1},
		{"func x() {}", 0},
		{"big := tensor.Rand(1024, 64); big = big.Slice(tensor.Span(0, 64))", 1},
		{"saved := big.CPU(); big = nil", 0},
	} {
		s.run(step.code)
		s.expectAllocated(step.tensors)
	}
	s.fails("panic(fresh())")
	s.expectAllocated(0)
}

func TestALocalIsReleasedAtItsLastUse(t *testing.T) {
	newSession(t).expect(`
		func() (while, after int64) {
			big := tensor.Rand(64, 64)
			while = gpumem.Allocated()
			big.Sum().Item()
			return while, gpumem.Allocated()
		}()`, fmt.Sprint(unit, 0))
}

func TestABorrowedArgumentOutlivesItsVariable(t *testing.T) {
	newSession(t).expect(`
		x := tensor.Ones(4)
		func replace() *tensor.Tensor { old := x; x = tensor.Zeros(4); gpumem.Allocated(); return old }
		func use(borrowed *tensor.Tensor) float64 { replace(); gpumem.Allocated(); return borrowed.Sum().Item() }
		first := use(x)
		x = tensor.Ones(4)
		fmt.Sprint(first, replace().Add(replace()).Sum().Item())`, "4 4")
}

func TestRunningOutOfMemoryLosesNothing(t *testing.T) {
	s := newSession(t)
	s.run(`
		type box struct{ x *tensor.Tensor }
		hoard, x, step, b := tensor.Ones(2048, 1024), tensor.Ones(4), 0, &box{}
		alias := hoard
		gpumem.SetLimit(20 << 20)
		func work() float64 {
			scratch := tensor.Rand(1024, 1024)
			scratch.Sum().Item()
			result := scratch.PadTo(2048, 1024).
				Add(1)
			return result.Max().Item() + result.Min().Item() + scratch.Sum().Item()
		}`)
	before := gpumem.Allocated()
	places := s.fails("work()", "OutOfMemory: In[1]:10: ", "8 MiB requested", "under the limit of 20 MiB",
		"8 MiB  alias, from In[1]:3", "4 MiB  locals of work, from In[1]:7", "To make room: %del alias hoard (frees 8 MiB)")
	if places[0].Text != "work()" {
		t.Errorf("the traceback is %+v", places)
	}
	s.fails("for range 3 {\n\tstep++\n\tx = x.Sum().Add(tensor.Ones(step * step << 20))\n}", "In[3]:3: out of memory")
	s.expect("fmt.Sprint(step, x.Shape())", "1 [1048576]")
	s.fails("x := tensor.Float64.Ones(1 << 30)", "No %del would make enough room")
	s.fails("step := tensor.Ones(1 << 30)", "OutOfMemory")
	s.expect("fmt.Sprint(step, x.Shape())", "1 [1048576]")
	s.fails("b.x = tensor.Ones(1 << 30)", "OutOfMemory")
	s.expect("b.x == nil", "true")
	s.expect("func() (err error) {\n\tdefer func() { err = recover().(error) }()\n\tx = tensor.Ones(1 << 30)\n\tx.Sum().Item()\n\treturn\n}() != nil && x.Size() == 1<<20", "true")
	s.run("x = tensor.Ones(4)")
	if after := gpumem.Allocated(); after != before {
		t.Errorf("allocated went from %d to %d", before, after)
	}
	if err := s.Delete("alias", "hoard"); err != nil {
		t.Fatal(err)
	}
	s.expect("work() > 0", "true")
}

func TestHoldersAreNamed(t *testing.T) {
	s := newSession(t)
	s.run(`
		func fresh() *tensor.Tensor { return tensor.Rand(64, 64) }
		type node struct{ value *tensor.Tensor; next *node }
		x := fresh()
		solver := &struct{ x, dual *tensor.Tensor }{x, fresh()}
		var history []*tensor.Tensor
		for range 3 { history = append(history, fresh()) }
		byName := map[string]any{"psf": node{value: fresh()}}
		ring := &node{value: fresh()}
		ring.next = ring
		apply := func(H *tensor.Tensor) func() { return func() { H.Sum() } }(fresh())
		saved := x.CPU()
		started, release := make(chan bool), make(chan bool)
		go func() { own := fresh(); started <- true; <-release; own.Sum(); started <- true }()
		<-started`)
	var got []string
	for _, h := range s.Holdings() {
		got = append(got, fmt.Sprintf("%s %v ×%d in %d from %d:%d", h.Name, h.Sharers, h.Bytes/unit, h.Memory, h.Cell, h.Line))
	}
	want := `history[0:3] [] ×3 in 0 from 1:2
apply → H [] ×1 in 0 from 1:2
byName["psf"].value [] ×1 in 0 from 1:2
goroutine at In[1]:14 [] ×1 in 0 from 1:2
ring.value [] ×1 in 0 from 1:2
saved [] ×1 in 1 from 1:12
solver.dual [] ×1 in 0 from 1:2
x [solver.x] ×1 in 0 from 1:2`
	if text := strings.Join(got, "\n"); text != want {
		t.Errorf("got\n%s\nwant\n%s", text, want)
	}
	s.expectAllocated(9)
	s.run("release <- true; <-started")
}

func TestALoopThatKeepsGrowingGetsOneWarning(t *testing.T) {
	s := newSession(t)
	s.run("gpumem.SetLimit(400 << 20); x := tensor.Ones(512, 512); var history []*tensor.Tensor")
	loop := func(kept string) string {
		return printed(t, func() { s.run("history = nil\nfor range 100 {\n\tx = x.Add(1)\n\t" + kept + "\n}") }, &os.Stderr)
	}
	text := loop("history = append(history, x)")
	for _, want := range []string{"the loop at In[2]:2 keeps 1 MiB more each iteration, mostly made at In[2]:3", "about 378 more iterations", "x.CPU()"} {
		if strings.Count(text, want) != 1 {
			t.Errorf("printed %q, want %q once", text, want)
		}
	}
	for _, harmless := range []string{"history = append(history, x.CPU())", "history = []*tensor.Tensor{x}", "history = append(history, x.Sum())"} {
		if text := loop(harmless); text != "" {
			t.Errorf("%s printed %q", harmless, text)
		}
	}
}

func TestRunningOutOfMemoryRestoresContainers(t *testing.T) {
	s := newSession(t)
	s.run(`
		type box struct{ x *tensor.Tensor }
		func (b *box) grow(n int) { b.x = b.x.PadTo(n) }
		func huge() *tensor.Tensor { return tensor.Ones(1 << 30) }
		pointer, value, list := &box{tensor.Ones(1)}, box{tensor.Ones(2)}, []*tensor.Tensor{tensor.Ones(4)}
		var boxed any = tensor.Ones(8)
		gpumem.SetLimit(16 << 20)`)
	for _, code := range []string{
		"pointer = &box{huge()}", "pointer := &box{huge()}", "pointer.grow(1 << 30)", "value.x = huge()", "boxed = huge()",
		"list = append(list, huge())", "list[0] = huge()", "{ value.x = value.x.Add(1); value = box{huge()} }",
	} {
		s.fails(code, "OutOfMemory")
		s.expect("pointer.x.Sum().Add(value.x.Sum()).Add(list[len(list)-1].Sum()).Add(boxed.(*tensor.Tensor).Sum()).Item()", "15")
	}
	s.expect("gpumem.Allocated()", "2048")
	s.run("pointer.grow(3 << 20)")
	s.expect("{ pointer = nil; value.x = tensor.Ones(3 << 20) }; value.x.Size() >> 20", "3")
}

func TestCodeThatRecoversKeepsItsCounters(t *testing.T) {
	newSession(t).expect(`
		gpumem.SetLimit(16 << 20)
		attempts, x := 0, tensor.Ones(1)
		func try() (fitted bool) {
			defer func() { recover() }()
			attempts++
			x = tensor.Ones(1 << (26 - attempts))
			return x.Max().Item() == 1
		}
		for range 10 { if try() { break } }
		fmt.Sprint(attempts, x.Size())`, "5 2097152")
}

func TestAFailureReachesTheGoroutineThatCausedIt(t *testing.T) {
	s := newSession(t)
	s.run(`
		gpumem.SetLimit(16 << 20)
		var stop atomic.Bool
		done := make(chan bool)
		go func() {
			defer func() { done <- recover() == nil }()
			for z := tensor.Zeros(8); !stop.Load(); { z = z.Add(1) }
		}()`)
	for range 20 {
		s.fails("big := tensor.Ones(1 << 30)", "OutOfMemory")
	}
	s.expect("stop.Store(true); <-done", "true")
}

func TestAResetDoesNotReachLaterCellsThroughAWaitingGoroutine(t *testing.T) {
	s := newSession(t)
	s.run("x, results := tensor.Ones(4), make(chan *tensor.Tensor)\ngo func() { results <- x.Add(1) }()\ntime.Sleep(20 * time.Millisecond)")
	if err := engine.Current().Reset(context.Background()); err != nil {
		t.Fatal(err)
	}
	s.expect("tensor.Ones(3).Sum().Item()", "3")
	s.fails("(<-results).Sum()", "dropped by %reset_gpu")
}
