package interp_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"gokernel/internal/units"
)

func TestNoGoroutineEscapesAnEstimate(t *testing.T) {
	const relabelled = `pprof.Do(context.Background(), pprof.Labels("a", "b"), func(context.Context) { %s })`
	for name, start := range map[string]string{
		"labels on a goroutine":          "go " + fmt.Sprintf(relabelled, "work()"),
		"labels on the cell's own":       fmt.Sprintf(relabelled, "work()"),
		"a go statement under labels":    fmt.Sprintf(relabelled, "go work()"),
		"a timer":                        "time.AfterFunc(time.Millisecond, work)",
		"a timer that is reset":          "timer := time.AfterFunc(time.Hour, work); timer.Reset(0)",
		"a context":                      "ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond); defer cancel(); context.AfterFunc(ctx, work)",
		"a callback under labels":        fmt.Sprintf(relabelled, "concurrently(func([]float64) float64 { once.Do(work); return 0 })"),
		"a declared one under labels":    "func f([]float64) float64 { once.Do(work); return 0 }; " + fmt.Sprintf(relabelled, "concurrently(f)"),
		"an older one under labels":      fmt.Sprintf(relabelled, "concurrently(older)"),
		"an older function, called back": "concurrently(older)",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(`import ("runtime/pprof"; "gonum.org/v1/gonum/optimize")
				var y *tensor.Tensor
				var once sync.Once
				var done chan bool
				func work() { y = tensor.Ones(1024, 1024); done <- math.IsNaN(y.Max().Item()) }
				func older([]float64) float64 { once.Do(work); return 0 }
				func concurrently(f func([]float64) float64) {
					optimize.Minimize(optimize.Problem{Func: f}, []float64{1}, &optimize.Settings{FuncEvaluations: 2, Concurrent: 2}, &optimize.NelderMead{})
				}`)
			e := s.estimate("done = make(chan bool, 1)\n" + start + "\nif !<-done { panic(`it computed`) }")
			if e.Device.Peak < 4*units.MiB {
				t.Errorf("the peak is %d; %q", e.Device.Peak, e.Notes)
			}
			s.expect("fmt.Sprint(y == nil, gpumem.Peak())", "true 0")
		})
	}
}

func TestWhatAnEstimateSchedulesEndsWithIt(t *testing.T) {
	s := newSession(t)
	s.run("ran, timers := false, make(chan *time.Timer, 1); functions := make(chan func(), 1)")
	e := s.estimate("timers <- time.AfterFunc(time.Hour, func() { ran = true }); functions <- func() { ran = true }", "scheduled at In[2]:1 was still to come")
	if !e.Partial {
		t.Error("the figures pass for whole")
	}
	s.expect("timer := <-timers; timer.Reset(0)", "false")
	s.fails("(<-functions)()", "made inside an estimate")
	s.expect("time.Sleep(20 * time.Millisecond); ran", "false")
	if e := s.estimate("time.AfterFunc(time.Hour, func() {}).Stop()"); e.Partial {
		t.Errorf("a timer that was stopped gave %q", e.Notes)
	}
}

// whileBusy runs f while many goroutines compete with it for the processors.
func whileBusy(f func()) {
	var stop atomic.Bool
	var group sync.WaitGroup
	for range 2 * runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for !stop.Load() {
				_ = fmt.Sprint(stop.Load())
			}
		})
	}
	defer group.Wait()
	defer stop.Store(true)
	f()
}

func TestAReportDoesNotDependOnLoad(t *testing.T) {
	for name, c := range map[string]struct {
		cell    string
		partial bool
	}{
		"a loop that is just run in full": {"for range 6000 { x = x.Add(1) }", false},
		"loops that share a budget":       {"for range 9 { for range 3000 { x = x.Add(1) }; x = x.Roll(1, 0) }", false},
		"a loop that is watched a while":  {"for range 1 << 30 { if x = x.Add(1); rand.Float64() < 1e-30 { x = nil } }", true},
		"a goroutine that finishes late":  {"go func() { n := 0; for i := range 50_000 { n += i }; x = tensor.Ones(999) }()", false},
		"one that is woken last":          {"c := make(chan int); go func() { <-c; x = tensor.Ones(999) }(); time.Sleep(1); close(c)", false},
		"one that is released last":       {"var wg sync.WaitGroup; wg.Add(1); go func() { wg.Wait(); x = tensor.Ones(999) }(); time.Sleep(1); wg.Done()", false},
		"a callback on its way":           {"ctx, cancel := context.WithCancel(context.Background()); context.AfterFunc(ctx, func() { x = tensor.Ones(999) }); cancel()", false},
		"one that is blocked":             {"go func() { x = tensor.Ones(999); select {} }()", true},
		"one that spins":                  {"go func() { for n := 0; ; n++ {} }()", true},
	} {
		t.Run(name, func(t *testing.T) {
			report := func() string {
				s := newSession(t)
				s.run("import \"math/rand/v2\"\nx := tensor.Ones(8)")
				e := s.estimate(c.cell)
				if e.Partial != c.partial {
					t.Errorf("partial is %t; %q", e.Partial, e.Notes)
				}
				return fmt.Sprint(e.Device.Peak, e.Device.Line, e.Made, e.Notes)
			}
			idle := report()
			whileBusy(func() {
				if busy := report(); busy != idle {
					t.Errorf("under load the report is\n%s\nand otherwise\n%s", busy, idle)
				}
			})
		})
	}
}
