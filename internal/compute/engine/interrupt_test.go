package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/dtype"
)

// A gate is a very slow device, on which one step waits until the test lets it go on. The wait ignores interrupts, as a library's would.
type gate struct {
	cpu.Backend
	steps, stopAt   atomic.Int64
	reached, opened chan struct{}
}

func (*gate) Traits() device.Traits {
	return device.Traits{Name: "gate", OnHost: true, Rates: device.Rates{Bytes: 1, Flops: 1e-7}}
}

func (g *gate) gated(step device.Step, err error) (device.Step, error) {
	run := step.Run
	step.Run = func(ctx context.Context, l *device.Launch) error {
		if g.steps.Add(1) == g.stopAt.Load() {
			close(g.reached)
			<-g.opened
		}
		return run(ctx, l)
	}
	return step, err
}

func (g *gate) Kernel(spec device.Kernel) (device.Step, error) {
	return g.gated(g.Backend.Kernel(spec))
}
func (g *gate) Scan(spec device.Scan) (device.Step, error) { return g.gated(g.Backend.Scan(spec)) }

// closeAt has the nth step from now wait.
func (g *gate) closeAt(n int64) { g.stopAt.Store(g.steps.Load() + n) }

func startGated(t *testing.T) (*gate, *Pool) {
	t.Parallel()
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	return g, enter(t, g)
}

// interruptAt interrupts the pool's goroutine once a step is waiting, until resume is called.
func interruptAt(g *gate, pool *Pool) (resume func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-g.reached
		cancel()
	}()
	pool.OnWait(func() context.Context { return ctx })
	return func() { pool.OnWait(nil) }
}

func untilIdle(e *Engine) {
	for e.Busy() {
		time.Sleep(time.Millisecond)
	}
}

// running is a step that leaves rows of one element as they are.
func running(v *Value) *Value {
	return Call(device.Scan{Type: dtype.Int64, Outer: v.Len(), Length: 1, Inner: 1}, v.shape, v)
}

func slowly(x *Value) *Value { return running(running(running(add(x, filled(x.Len(), 1))))) }

func TestAnInterruptAbandonsAFlushAtAnyStep(t *testing.T) {
	for step := range int64(4) {
		t.Run("", func(t *testing.T) {
			g, pool := startGated(t)
			var x *Value
			_ = assign(pool, &x, filled(64, 7))
			old := x
			pool.Save([]*Value{old})
			g.closeAt(step + 1)
			resume := interruptAt(g, pool)
			if err := assign(pool, &x, slowly(x)); !errors.Is(err, ErrInterrupted) || !WasInterrupted(x.Status().Err) {
				t.Fatalf("got %v, and a result with %v", err, x.Status().Err)
			}
			resume()
			_ = assign(pool, &x, old)
			pool.ForgetSaved()
			assertAll(t, add(x, x), 14) // while the step is still running
			pool.Drain(0)

			close(g.opened)
			untilIdle(pool.engine)
			assertAll(t, x, 7)
			if stats, _ := pool.engine.Stats(); stats.Allocated != 512 {
				t.Errorf("%d bytes are allocated", stats.Allocated)
			}
		})
	}
}

func TestAFlushThatMustFinishGoesOnAlone(t *testing.T) {
	g, pool := startGated(t)
	var x *Value
	_ = assign(pool, &x, filled(1, 7))
	g.closeAt(1)
	resume := interruptAt(g, pool)
	next := slowly(x)
	pool.Exchange([]*Value{next}, []*Value{x})
	pool.Drain(0)
	if err := pool.Finish(); err != nil {
		t.Fatal(err)
	}
	if _, err := Download[int64](next); !errors.Is(err, ErrInterrupted) {
		t.Errorf("waiting for it gave %v", err)
	}
	resume()
	close(g.opened)
	assertAll(t, next, 8)
}

func TestOthersGoOnDuringAFlush(t *testing.T) {
	g, pool := startGated(t)
	e := pool.engine
	var shared, result *Value
	_ = assign(pool, &shared, filled(64, 7))
	g.closeAt(2)
	var computing sync.WaitGroup
	computing.Go(func() {
		pool, _ := OpenPool(nil)
		defer pool.Close()
		_ = assign(pool, &result, slowly(shared))
	})
	<-g.reached

	assertAll(t, add(shared, shared), 14)
	e.Collect()
	e.ReleaseUnused()
	if _, err := e.Describe(); err != nil || e.Wait() != nil {
		t.Error(err)
	}
	_ = assign(pool, &shared, nil) // its memory must outlast the step that reads it
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := e.Reset(ctx); !errors.Is(err, ErrInterrupted) {
		t.Errorf("a reset, which has to wait for the flush, gave %v", err)
	}

	close(g.opened)
	computing.Wait()
	assertAll(t, result, 8)
}

// Goroutines share pending values and their inputs, and are interrupted, while another parks everything again and again.
func TestConcurrentFlushesAndParking(t *testing.T) {
	_, pool := start(t)
	e := pool.engine
	defer e.PoisonFreedMemory()()
	rounds := 300
	if !e.main.OnHost {
		rounds = 10 // each opens a context
	}
	for round := range uint64(rounds) {
		var base *Value
		_ = assign(pool, &base, filled(1<<12, 1))
		shared := add(roll(base), base)
		Retain(shared)
		_ = assign(pool, &base, nil)
		var all sync.WaitGroup
		all.Go(func() { _, _ = e.Park(t.Context(), 0) })
		for worker := range uint64(3) {
			all.Go(func() { accumulate(t, rand.New(rand.NewPCG(round, worker)), shared) })
		}
		all.Wait()
		Release(shared)
		untilIdle(e)
		if live := e.LiveBytes(); live != 0 {
			t.Fatalf("round %d left %d bytes", round, live)
		}
	}
}

// accumulate adds an array of 2s to a variable, and puts the variable back whenever that is interrupted.
func accumulate(t *testing.T, random *rand.Rand, twos *Value) {
	pool, _ := OpenPool(nil)
	defer pool.Close()
	var x *Value
	_ = assign(pool, &x, filled(twos.Len(), 0))
	var want int64
	for range 5 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(300))*time.Microsecond)
		pool.OnWait(func() context.Context { return ctx })
		old := x
		pool.Save([]*Value{old})
		if err := assign(pool, &x, running(add(x, twos))); err == nil {
			want += 2
		} else if _ = assign(pool, &x, old); !errors.Is(err, ErrInterrupted) {
			t.Error(err)
		}
		pool.ForgetSaved()
		pool.OnWait(nil)
		cancel()
	}
	assertAll(t, x, want)
	_ = assign(pool, &x, nil)
}
