package interp_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp"
)

// The cells of TestRandomCellsHoldExactlyWhatTheyReach, on tensors of which only five or six fit.
func TestRandomCellsLoseNothingBySpilling(t *testing.T) {
	const rows, columns, limit = 384, 640, 6 << 20
	s, r, e := newSession(t), rand.New(rand.NewPCG(14, 0)), engine.Current()
	defer e.PoisonFreedMemory()()
	e.SetSpillPolicy(memory.SpillPolicy{Mode: memory.SpillOn})
	defer e.SetSpillPolicy(memory.SpillPolicy{})
	if err := gpumem.SetLimit(limit); err != nil {
		t.Fatal(err)
	}
	s.run(strings.ReplaceAll(propertyPrelude, "64, 64", fmt.Sprint(rows, ",", columns)))
	for round := range 12 {
		body := "local := checked(fresh())\n" + randomStatements(r)
		var code, expected string
		var failure *interp.Error
		switch round % 3 {
		case 0:
			code = "func() {\n" + body + "for range 3 {\n" + randomStatements(r) + "}\n}()"
			_, failure = s.try(code, nil)
		case 1:
			code, expected = "{\n"+body+"gpumem.Allocated()\na, b = fresh(), item{local.x.PadTo(4096, 4096), 0}\n}", "OutOfMemory"
			_, failure = s.try(code, nil)
		default:
			code, expected = "func() {\n"+body+arm+"for {\n"+randomStatements(r)+"}\n}()", "Interrupted"
			failure = s.interrupt(code, time.Duration(r.IntN(20))*time.Millisecond, 1+r.IntN(2))
		}
		if failure == nil && expected != "" || failure != nil && (failure.Name != expected || strings.Contains(failure.Message, "WRONG")) {
			t.Fatalf("%s\ngave %v, want %q", code, failure, expected)
		}
		kept := float64(e.Kept()) / (4 * rows * columns)
		if reachable := s.run("audit()"); reachable != fmt.Sprint(kept) || gpumem.Reserved() > limit {
			t.Fatalf("%s\nleft %v tensors' worth, %s reachable and %d bytes reserved", code, kept, reachable, gpumem.Reserved())
		}
	}
	if traffic := e.TakeTraffic(); traffic.Out < 4*limit || traffic.In < 4*limit {
		t.Errorf("little has spilled: %+v", traffic)
	}
}
