package interp_test

import (
	"strings"
	"testing"
	"time"

	"gokernel/interp"
)

const batches = `func batches(yield func(*tensor.Tensor) bool) { for i := 1; i <= 300 && yield(tensor.Full(i, 64, 64)); i++ {} }
	next, stop := iter.Pull(batches)
	func pull() float64 { x, _ := next(); return x.Mean().Item() }`

func TestAPulledSequenceSurvivesAnInterrupt(t *testing.T) {
	s := newSession(t)
	s.run(batches + "; n := 0")
	const drain = "for { _, ok := next(); if !ok { break }; n++; if n == 1 { " + arm + "}; time.Sleep(time.Millisecond) }; n"
	s.expectError(s.interrupt(drain, 20*time.Millisecond, 1), "after a whole iteration")
	s.expect(drain, "300")
}

func TestAnInterruptHoldsASequenceWhereItIs(t *testing.T) {
	for name, wait := range map[string]string{
		"a loop":      "for !open.Load() { spins.Add(1) }",
		"a receive":   "<-gate",
		"another one": "inner, _ := iter.Pull(func(func(int) bool) { for !open.Load() { spins.Add(1) } }); inner()",
	} {
		for times := 1; times <= 2; times++ {
			t.Run(name, func(t *testing.T) {
				s := newSession(t)
				s.run(`var open atomic.Bool; var spins atomic.Int64; gate := make(chan int)
					next, _ := iter.Pull2(func(yield func(int, string) bool) { ` + arm + wait + `; yield(1, "a") })`)
				s.expectError(s.interrupt("next()", 20*time.Millisecond, times), "stopped at In[2]:1.")
				s.expect("before := spins.Load(); time.Sleep(20 * time.Millisecond); spins.Load() - before <= 1", "true")
				s.expect("open.Store(true); close(gate); next()", "1 a true")
				s.expect("next()", "0  false")
			})
		}
	}
}

func TestAnInterruptFreesASequenceThatIsStoppedOrUnreachable(t *testing.T) {
	const seq = "iter.Pull(func(yield func(int) bool) { x := tensor.Rand(64, 64); yield(0); " + arm + "for len(x.Shape()) > 0 {} })"
	s := newSession(t)
	s.expectError(s.interrupt("func() { next, stop := "+seq+"; defer stop(); next(); next() }()", 0, 1), "Interrupted")
	s.expectAllocated(0)
	s.expectError(s.interrupt("func() { next, _ := "+seq+"; next(); next() }()", 0, 1), "Interrupted")
	s.expectAllocated(0)
	s.expectError(s.interrupt("func() { next, _ := "+strings.Replace(seq, "{} })", "{ <-make(chan int) } })", 1)+"; next(); next() }()", 0, 1), "Interrupted")
	s.run("for i := 0; i < 5000 && gpumem.Allocated() > 0; i++ { time.Sleep(time.Millisecond) }") // a wait in a loop gets its grace
	s.expectAllocated(0)
	s.run("func() { next, _ := " + seq + "; next() }()")
	s.expectAllocated(0)
}

func TestAPulledSequenceSurvivesAnEstimate(t *testing.T) {
	s := newSession(t)
	s.run(batches)
	for i, want := range []string{"1", "2"} {
		s.count++
		e, err := s.Estimate(interp.Cell{Number: s.count, Code: "pull(); pull(); stop()"})
		if err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(e.Notes, " "); strings.Contains(notes, "began it again") != (i > 0) || strings.Contains(notes, "goroutine") {
			t.Errorf("estimate %d says %q", i, notes)
		}
		s.expect("pull()", want)
	}
	s.expect("tensor.Estimate(func() *tensor.Tensor { x, _ := next(); return x }).Partial", "true")
	s.expect("pull()", "3")
}

func TestAPulledSequenceEndsAsInGo(t *testing.T) {
	s := newSession(t)
	s.run("var next func() (int, bool); var stop func(); log := []string{}")
	s.expect(`next, stop = iter.Pull(func(yield func(int) bool) { defer func() { log = append(log, "end") }(); for yield(1) {} })
		next(); stop(); stop(); fmt.Sprint(next()) + fmt.Sprint(log)`, "0 false[end]")
	s.fails("next, _ = iter.Pull(func(func(int) bool) { next() }); next()", "next called again before yield")
	s.expect("next()", "0 false")
	s.fails("next, stop = iter.Pull(func(yield func(int) bool) { yield(1); panic(8) }); next(); stop()", "8")
	s.fails("next, _ = iter.Pull(func(func(int) bool) { os.Exit(4) }); next()", "exit status 4")
	s.expect(`next, _ = iter.Pull(func(func(int) bool) { runtime.Goexit() })
		var wg sync.WaitGroup; wg.Go(func() { next(); log = nil }); wg.Wait(); log`, "[end]")
	s.fails("next, _ = iter.Pull(func(func(int) bool) { tensor.Ones(1 << 40).CumSum(0).Max().Item() }); next()", "OutOfMemory")
	s.fails("next()", "ran out of memory before its end")
	s.stop(s.newGoroutines("next, _ = iter.Pull(func(yield func(int) bool) { for yield(1) {} }); next()")...)
	s.fails("next()", "stopped by %goroutines")
}

func TestAPulledSequenceIsInsideItsCallersStep(t *testing.T) {
	s := newSession(t)
	s.expect(`p, x := nn.NewParam(tensor.Ones(1)), tensor.Full(3.0, 1)
		opt, training := nn.SGD(p, 0.5), []bool{}
		next, stop := iter.Pull(func(yield func(*tensor.Tensor) bool) {
			for more := true; more; more = yield(p.Value().Mul(x)) { training = append(training, nn.Training()) }
		})
		loss := func() *tensor.Tensor { y, _ := next(); return y.Sum() }
		opt.Step(loss); loss(); opt.Step(func() *tensor.Tensor { return tensor.Checkpoint(loss) }); stop()
		fmt.Sprint(p.Value().Item(), training)`, "-2 [true false true]")
	s.expect(`_, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
			next, stop := iter.Pull(func(yield func(*tensor.Tensor) bool) { yield(p[0].Square()) })
			defer stop()
			y, _ := next()
			return y.Sum()
		}, x)
		g[0].Item()`, "6")
}
