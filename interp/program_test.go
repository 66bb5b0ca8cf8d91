package interp_test

import "testing"

func TestAGoroutinesFailureFailsItsCell(t *testing.T) {
	for name, code := range map[string]string{
		"WaitGroup.Go":      "wg.Go(fail); wg.Wait()",
		"a deferred Done":   "wg.Add(1); go func() { defer func() { for range 100_000 {} }(); defer wg.Done(); fail() }(); wg.Wait()",
		"a deferred close":  "go func() { defer close(c); fail() }(); for range c {}",
		"a deferred send":   "go func() { defer func() { c <- 1 }(); fail() }(); time.Sleep(10 * time.Millisecond); <-c",
		"a receive":         "go func() { fail(); c <- 1 }(); <-c",
		"a grandchild":      "go func() { go fail() }(); select {}",
		"time.AfterFunc":    "time.AfterFunc(time.Millisecond, fail); time.Sleep(time.Hour)",
		"context.AfterFunc": "ctx, cancel := context.WithCancel(context.Background()); context.AfterFunc(ctx, fail); cancel(); <-c",
		"a busy cell":       "go fail(); for {}",
		"a loop":            "for range 3 { wg.Go(fail); wg.Wait(); after++ }",
		"all workers":       "for range 8 { wg.Go(fail) }; wg.Wait()",
		"a deferred wait":   "func() { defer func() { <-c }(); go fail(); <-c }()",
		"a recover":         "func() { defer func() { recover() }(); go fail(); <-c }()",
		"compiled code":     "r, w := io.Pipe(); go fail(); io.ReadAll(r)",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run("var wg sync.WaitGroup; var w *io.PipeWriter; c, after := make(chan int), 0\nfunc fail() { panic(42) }")
			s.fails(code+"\nafter++", "Panic: In[1]:2: 42", "the goroutine started at In[2]:1")
			s.expect("if w != nil { w.Close() }; after", "0")
		})
	}
}

func TestAGoroutinesFailureKeepsItsKindAndStopsTheOthers(t *testing.T) {
	s := newSession(t)
	older := len(s.Goroutines())
	s.fails(`var wg sync.WaitGroup
		wg.Go(func() { for x := tensor.Rand(64, 64); ; x = x.Add(1) {} })
		wg.Go(func() { tensor.Ones(1<<36).CumSum(0).Max().Item() })
		wg.Wait()`, "OutOfMemory: In[1]:3:")
	s.run("wg.Wait()")
	s.expectAllocated(0)
	if left := s.Goroutines(); len(left) > older {
		t.Errorf("%+v are left", left)
	}
	s.fails("go os.Exit(3); select {}", "Exit: In[3]:1: exit status 3")
	s.fails("time.AfterFunc(0, wg.Done); select {}", "negative WaitGroup counter")
}

func TestAGoroutineThatRecoversFailsNothing(t *testing.T) {
	s := newSession(t)
	s.expect(`var wg sync.WaitGroup; c := make(chan int)
		for range 3 {
			wg.Add(1)
			go func() { defer func() { recover() }(); defer func() { <-c }(); defer wg.Done(); panic(1) }()
			wg.Wait()
			c <- 1
		}
		"fine"`, "fine")
}
