package interp_test

import (
	"os"
	"testing"
	"time"
)

func TestStandInsApplyThroughInterfacesAndEmbeddedFields(t *testing.T) {
	s := newSession(t)
	s.run("type Logger interface{ Fatal(...any) }\ntype C struct{ sync.Mutex }\ntype W struct{ sync.WaitGroup }\ntype R struct{ reflect.Value }")
	s.fails(`var lg Logger = log.New(io.Discard, "", 0); lg.Fatal("bye")`, "exit status 1")
	s.fails("var l sync.Locker = &C{}; l.Unlock()", "unlock of unlocked mutex")
	s.fails("var u interface{ Unlock() } = &sync.Mutex{}; u.Unlock()", "unlock of unlocked mutex")
	s.fails("var e sync.Locker = struct{ sync.Locker }{&sync.RWMutex{}}; e.Unlock()", "Unlock of unlocked RWMutex")
	s.expect("c := &C{}; l = c; l.Lock(); l.Unlock(); c.TryLock()", "true")
	s.fails("var r interface{ Call([]reflect.Value) []reflect.Value } = R{}; r.Call(nil)", "Call on zero Value")

	s.run("var w W; w.Add(1)")
	s.expectError(s.interrupt(arm+"interface{ Wait() }(&w).Wait()", time.Millisecond, 1), "Interrupted: stopped ")
	s.run("w.Done()")
}

func TestACallOfAMethodWithANewSignatureSaysSo(t *testing.T) {
	s := newSession(t)
	s.run("type N interface{ Norm() float64 }\ntype V struct{ x float64 }\ntype E struct{ N }\nfunc (v V) Norm() float64 { return v.x }")
	s.run("ns := []N{V{3}, E{V{4}}}")
	printed(t, func() { s.run("func (v V) Norm() int { return 1 }") }, &os.Stderr)
	s.fails("ns[0].Norm()", "the method Norm of main.V was redefined with another signature")
	s.fails("ns[1].Norm()", "the method Norm of main.V was redefined with another signature")
}
