package engine

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// A spy counts what a real back end is asked to do, and can make a launch fail.
type spy struct {
	device.Backend
	mu                         sync.Mutex // for goroutines that flush at once
	prepared, launched, failAt int
}

var errLaunch = errors.New("launch failed")

// Traits has a stencil's operand stored on any device, so that tests can count its launches.
func (s *spy) Traits() device.Traits {
	traits := s.Backend.Traits()
	traits.FlopsPerByte = 0
	return traits
}

func (s *spy) Kernel(spec device.Kernel) (device.Step, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepared++
	step, err := s.Backend.Kernel(spec)
	run := step.Run
	step.Run = func(ctx context.Context, l *device.Launch) error {
		s.mu.Lock()
		s.launched++
		fails := s.launched == s.failAt
		s.mu.Unlock()
		if fails {
			return errLaunch
		}
		return run(ctx, l)
	}
	return step, err
}

// start gives a test an engine of its own on the device that GOKERNEL_DEVICE chooses, a spy on that, and a pool.
func start(t *testing.T) (*spy, *Pool) {
	t.Helper()
	t.Parallel()
	b, err := chooseBackend(os.Getenv("GOKERNEL_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	s := &spy{Backend: b}
	return s, enter(t, s)
}

// enter makes a new engine the test's, and gives it a pool.
func enter(t *testing.T, b device.Backend) *Pool {
	e := New(b)
	leave := e.Enter()
	pool, _ := OpenPool(nil)
	t.Cleanup(func() {
		pool.Close()
		leave()
		if err := e.Reset(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return pool
}

func filled(n int, value int64) *Value {
	return Constant(false, dtype.Int64, []int{n}, fused.Int(value))
}
func add(a, b *Value) *Value { return Apply(op.Add, dtype.Int64, a, b) }
func roll(v *Value) *Value {
	return View(v, v.shape, []planner.Axis{{Start: 1, Step: 1, Edge: planner.Wrap}})
}

// assign makes a variable hold a new value, and flushes as a loop's back edge does.
func assign(pool *Pool, variable **Value, v *Value) error {
	pool.Exchange([]*Value{v}, []*Value{*variable})
	*variable = v
	pool.Drain(0)
	return Flush()
}

func assertAll(t *testing.T, v *Value, want int64) {
	t.Helper()
	got, err := Download[int64](v)
	if err != nil || slices.Min(got) != want || slices.Max(got) != want {
		t.Errorf("got %v and %v, want all %d", got[:min(len(got), 4)], err, want)
	}
}

func TestALoopIsPlannedOnceAndRunsOneKernelAnIteration(t *testing.T) {
	spy, pool := start(t)
	var x *Value
	_ = assign(pool, &x, filled(8, 0))
	spy.prepared, spy.launched = 0, 0
	for i := range int64(10) {
		if err := assign(pool, &x, add(add(roll(x), filled(8, i)), filled(8, 1))); err != nil {
			t.Fatal(err)
		}
	}
	assertAll(t, x, 55)
	if spy.prepared != 1 || spy.launched != 10 {
		t.Errorf("%d kernels prepared and %d launched", spy.prepared, spy.launched)
	}
}

func TestAFailedLaunchNeverRestoresWhatWasOverwritten(t *testing.T) {
	spy, pool := start(t)
	var x, bystander *Value
	_ = errors.Join(assign(pool, &x, filled(8, 1)), assign(pool, &bystander, filled(8, 5)))
	old := x
	pool.Save([]*Value{old})
	defer pool.ForgetSaved()

	spy.failAt = spy.launched + 2
	first := add(x, bystander) // is written over x
	if err := assign(pool, &x, add(first, roll(first))); !errors.Is(err, errLaunch) {
		t.Fatalf("got %v", err)
	}
	if old.Status().Err == nil || x.Status().Err == nil {
		t.Error("an overwritten or uncomputed value is still usable")
	}
	assertAll(t, bystander, 5)
}

func TestParkingWithNoRoomOnTheHostLosesNothing(t *testing.T) {
	_, pool := start(t)
	var a, b *Value
	_ = errors.Join(assign(pool, &a, filled(units.MiB, 1)), assign(pool, &b, filled(units.MiB, 2)))
	if err := pool.engine.parking.heap.SetLimit(12 * units.MiB); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pool.engine.parking.heap.SetLimit(0) }()

	if _, err := pool.engine.Park(t.Context(), 0); !errors.Is(err, alloc.ErrExhausted) {
		t.Errorf("got %v", err)
	}
	if report, _ := Current().Describe(); report.Parked != 0 || report.Allocated != 16*units.MiB {
		t.Errorf("got %+v", report)
	}
	assertAll(t, add(a, b), 3)
}
