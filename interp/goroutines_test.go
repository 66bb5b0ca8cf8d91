package interp_test

import (
	"slices"
	"testing"
	"time"

	"gokernel/interp"
)

// newGoroutines runs a cell, and returns the goroutines that it leaves.
func (s *session) newGoroutines(code string) []interp.Goroutine {
	s.t.Helper()
	older := s.Goroutines()
	s.run(code)
	return slices.DeleteFunc(s.Goroutines(), func(g interp.Goroutine) bool {
		return len(older) > 0 && g.Number <= older[len(older)-1].Number
	})
}

func (s *session) stop(goroutines ...interp.Goroutine) (left []int) {
	for _, g := range goroutines {
		left = append(left, g.Number)
	}
	return s.StopGoroutines(left)
}

func TestGoroutinesAreListedAndStoppedOneByOne(t *testing.T) {
	const size = 64 * 64 * 4
	s := newSession(t)
	left := s.newGoroutines(`ready, cleaned := make(chan bool), 0
		func hold(x *tensor.Tensor) {
			defer func() { cleaned++ }()
			y := x.Add(1)
			y.Float64s(); ready <- true; time.Sleep(time.Hour)
			y.Add(x)
		}
		go hold(tensor.Rand(64, 64))
		func() { z := tensor.Rand(64, 64); go func() { ready <- true; for { _ = z.Shape() } }() }()
		<-ready; <-ready`)
	if len(left) != 2 {
		t.Fatalf("got %+v", left)
	}
	if g := left[0]; g.Started.Line != 8 || g.Now.Line != 5 || g.Now.Function != "hold" || g.Bytes != 2*size {
		t.Errorf("the sleeper is %+v, at %+v", g, g.Now)
	}
	if g := left[1]; g.Started.Line != 9 || g.Bytes != size {
		t.Errorf("the spinner is %+v", g)
	}
	s.stop(left[0])
	s.expectAllocated(1)
	s.expect("cleaned", "1")
	s.stop(left[1])
	s.expectAllocated(0)
}

func TestAGoroutineHoldsWhatIsInItsOwnContainers(t *testing.T) {
	s := newSession(t)
	left := s.newGoroutines(`
		ready, published := make(chan bool), []*tensor.Tensor{}
		go func() {
			history, byName := []*tensor.Tensor{}, map[int]*tensor.Tensor{}
			for range 3 {
				history, byName[0] = append(history, tensor.Rand(64, 64)), tensor.Rand(64, 64)
				published = append(published, tensor.Rand(64, 64))
			}
			ready <- true
			<-ready
			fmt.Println(history, byName)
		}()
		<-ready`)
	if len(left) != 1 || left[0].Bytes != 4*64*64*4 {
		t.Errorf("got %+v", left)
	}
	s.stop(left...)
	s.expectAllocated(3)
}

func TestAGoroutineInCompiledCodeIsReportedAsLeft(t *testing.T) {
	s := newSession(t)
	reader := s.newGoroutines("r, w := io.Pipe(); go io.ReadAll(r); w.Write([]byte{1})")
	if left := s.stop(reader...); len(left) != 1 || reader[0].Now != nil {
		t.Errorf("%v of %+v are left", left, reader)
	}
	s.run("w.Close()")
}

func TestAnInterruptedLockIsNotLeftHeld(t *testing.T) {
	for _, c := range []struct{ hold, wait, release string }{
		{"Lock", "Lock", "Unlock"}, {"Lock", "RLock", "Unlock"}, {"RLock", "Lock", "RUnlock"},
	} {
		s := newSession(t)
		s.run("var mu sync.RWMutex; mu." + c.hold + "()")
		s.expectError(s.interrupt("func() { "+arm+"mu."+c.wait+"() }()", 10*time.Millisecond, 1), "stopped at In[2]:1.")
		s.expect("mu."+c.release+"(); mu.Lock(); mu.TryRLock()", "false")
	}
}

func TestAnInterruptedCondWaitLosesNoSignal(t *testing.T) {
	for _, wait := range []string{"mu.Lock(); defer mu.Unlock(); ", "mu.Lock(); "} {
		s := newSession(t)
		s.run("var mu sync.Mutex; cond := sync.NewCond(&mu)")
		s.expectError(s.interrupt("func() { "+wait+arm+"cond.Wait() }()", 10*time.Millisecond, 1), "stopped at In[2]:1.")
		s.expect(`
			mu.Lock()
			go func() { mu.Lock(); cond.Signal(); mu.Unlock() }()
			cond.Wait()
			"woken"`, "woken")
	}
}

func TestALockBehindAnInterface(t *testing.T) {
	s := newSession(t)
	s.run("var l sync.Locker = new(sync.Mutex); l.Lock()")
	s.expectError(s.interrupt("func() { "+arm+"l.Lock() }()", 10*time.Millisecond, 1), "stopped at In[2]:1.")
	s.run("type counting int; func (c *counting) Lock() { *c++ }; func (c *counting) Unlock() { *c += 10 }; c := new(counting); l = c")
	s.run("func (*counting) Later() {}")
	s.expect("l.Lock(); l.Unlock(); *c", "11")
	s.fails("l = nil; l.Lock()", "nil pointer dereference")
}

func TestMisusingALockIsAPanic(t *testing.T) {
	s := newSession(t)
	s.fails("new(sync.Mutex).Unlock()", "unlock of unlocked mutex")
	s.fails("new(sync.RWMutex).Unlock()", "Unlock of unlocked RWMutex")
	s.fails("new(sync.RWMutex).RUnlock()", "RUnlock of unlocked RWMutex")
	s.fails("sync.NewCond(new(sync.Mutex)).L.Unlock()", "unlock of unlocked mutex")
	s.fails("sync.NewCond(new(sync.Mutex)).Wait()", "unlock of unlocked mutex")
}

func TestGoroutinesMayShareAMapWithoutALock(t *testing.T) {
	s := newSession(t)
	s.expect(`
		shared := map[int]int{}
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() {
				for i := range 5000 {
					shared[4*i+worker] = shared[i]
					for range shared { break }
				}
			})
		}
		group.Wait()
		len(shared)`, "20000")
}
