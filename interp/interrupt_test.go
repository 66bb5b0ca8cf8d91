package interp_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

// interrupt runs a cell and interrupts it, as many times as asked, a delay after it calls display.HTML.
func (s *session) interrupt(code string, delay time.Duration, times int) *interp.Error {
	s.t.Helper()
	interrupts, armed := make(chan struct{}, times), make(chan bool, 1)
	screen.Connect(func(screen.Bundle) {
		select {
		case armed <- true:
			time.AfterFunc(delay, func() {
				for range times {
					interrupts <- struct{}{}
				}
			})
		default:
		}
	})
	defer screen.Connect(nil)
	_, failure := s.try(code, interrupts)
	return failure
}

const arm = "display.HTML(``); "

func TestAnInterruptLeavesAWholeIteration(t *testing.T) {
	const solver = `
		for ; k < limit; k++ {
			next := y.Sub(y.Roll(1, 0).Sub(b).Mul(0.01)).Maximum(0)
			for range 3 { spin += math.Sqrt(2) }
			following := (1 + math.Sqrt(1+4*t*t)) / 2
			y = next.Add(next.Sub(x).Mul((t - 1) / following / 2))
			x, t = next, following
		}`
	const start = "tensor.Seed(1); b := tensor.Rand(64, 64); x, y, t, k, spin := b, b, 1.0, 0, 0.0\n"
	s, r := newSession(t), rand.New(rand.NewPCG(1, 0))
	s.run(start + "limit := math.MaxInt")
	for range 20 {
		failure := s.interrupt(arm+solver, time.Duration(r.IntN(2000))*time.Microsecond, 1)
		s.expectError(failure, "Interrupted: stopped ")
	}
	s.run("limit = k + 10" + solver + "\nresumed := x")
	s.expect(start+solver+"\nx.Sub(resumed).Abs().Max().Item()", "0")
}

func TestWhereAnInterruptStops(t *testing.T) {
	for name, c := range map[string]struct {
		code  string
		times int
		want  string
	}{
		"an empty loop":    {"for " + arm + "; {}", 1, "stopped the loop at In[1]:1 after a whole iteration.\n"},
		"a goto":           {"func f() {\n" + arm + "\nagain:\n\tgoto again\n}\nf()", 1, "after a whole iteration"},
		"the outer loop":   {"for {\n" + arm + "\n\tfor range 100 {}\n}", 1, "stopped the loop at In[1]:1 after a whole iteration.\n"},
		"a slow outer":     {"for range 5 {\n\tfor " + arm + "math.Pi > 3; {}\n}", 1, "the loop at In[1]:2 after a whole iteration. The enclosing loop at In[1]:1 was mid-iteration"},
		"a loop in a call": {"func f() {\n\tfor {}\n}\nfor {\n" + arm + "f()\n}", 1, "the loop at In[1]:2 after a whole iteration. The enclosing loop at In[1]:4 was mid-iteration"},
		"recursion":        {"func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nfor { " + arm + "fib(99) }", 1, "stopped at In[1]:1."},
		"a sleep":          {"func() { " + arm + "time.Sleep(time.Hour) }()", 1, "stopped at In[1]:1.\n"},
		"a receive":        {"for { " + arm + "<-make(chan int) }", 2, "mid-iteration"},
		"a select":         {"func() { " + arm + "select {} }()", 1, "stopped at In[1]:1."},
		"a wait":           {"var group sync.WaitGroup; group.Add(1); func() { " + arm + "group.Wait() }()", 1, "stopped at In[1]:1."},
		"a lock":           {"var mu sync.Mutex; mu.Lock(); func() { " + arm + "mu.Lock() }()", 1, "stopped at In[1]:1."},
		"a read":           {"r, _ := io.Pipe(); func() { " + arm + "io.ReadAll(r) }()", 2, "waiting in compiled code"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.expectError(s.interrupt(c.code, 50*time.Millisecond, c.times), "Interrupted: ", c.want)
			s.expect("1 + 1", "2")
		})
	}
}

func TestAnInterruptRunsDefersButCannotBeRecovered(t *testing.T) {
	s := newSession(t)
	s.run(`
		log, result := "", 1
		func solve() int {
			defer func() { for range 3 { log += "." }; recover(); log += "second" }()
			defer func() { log += "first" }()
			for ` + arm + `; {}
		}`)
	s.expectError(s.interrupt("result = solve()\nlog += `after`", 0, 1), "Interrupted")
	s.expect("fmt.Sprint(log, result)", "first...second1")
}

func TestAnInterruptReleasesTheCellsGoroutinesAndSparesOlderOnes(t *testing.T) {
	s := newSession(t)
	s.run("requests := make(chan int); go func() { for n := range requests { requests <- n + 1 } }()")
	s.run("x := tensor.Zeros(64, 64); for range 3 { x = x.Add(1) }; x = nil; gpumem.EmptyCache()") // a GPU takes longer than the delay to start
	s.expectError(s.interrupt(`
		func work() { for x := tensor.Zeros(64, 64); ; x = x.Add(1) {} }
		go work()
		go work()
		func() { `+arm+`work() }()`, 20*time.Millisecond, 1), "Interrupted", "Released 2 MiB: ")
	s.expectAllocated(0)
	s.expect("requests <- 1; answer := <-requests; close(requests); answer", "2")
}

func TestAnIterationIncludesTheGoroutinesThatItStarts(t *testing.T) {
	s := newSession(t)
	s.run("outer, inner := 0, 0")
	for range 5 {
		s.expectError(s.interrupt(`
			for {
				`+arm+`outer++
				var group sync.WaitGroup
				group.Go(func() { for range 300 { inner++ } })
				group.Wait()
			}`, time.Millisecond, 1), "after a whole iteration.\n")
		s.expect("inner == 300*outer", "true")
	}
}
