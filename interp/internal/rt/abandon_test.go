package rt_test

import (
	"log"
	"os"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/interp"
	"gokernel/interp/internal/rt"
)

// An abandoner abandons the goroutine of a cell that calls log.Print. The pending work, which is too
// large, may have failed in a flush first.
type abandoner struct{ flushes, midway bool }

func (a *abandoner) Write(text []byte) (int, error) {
	a.midway = rt.Midway()
	if a.flushes && engine.Flush() == nil {
		panic("the flush did not fail")
	}
	rt.Abandon()
	return len(text), nil
}

func TestAbandoningAFailedFlush(t *testing.T) { testAbandoning(t, true) }
func TestAbandoningPendingWork(t *testing.T)  { testAbandoning(t, false) }

func testAbandoning(t *testing.T, flushes bool) {
	const prelude = `
		import "log"
		type solver struct { k int; x *tensor.Tensor }
		s, seen := &solver{x: tensor.Zeros(1)}, -1
		func (s *solver) advance() {
			defer func() { seen = s.k }()
			s.k++
			s.x = s.x.Add(1)
			if s.k == 3 { s.x = tensor.Ones(1 << 36).FFT().Abs().Sum(); log.Print() }
		}`
	for name, c := range map[string]struct {
		code, message, state string
		midway               bool
	}{
		"in a loop":       {"\nfor { s.advance() }", "stopped the loop at In[2]:2 after a whole iteration.\n", "2 [2] 2", false},
		"after a read":    {"for { s.x.Add(1).Item(); s.advance() }", "stopped the loop at In[2]:1 after a whole iteration.\n", "2 [2] 2", false},
		"in a range body": {"for range slices.Values(make([]int, 9)) { s.advance() }", "stopped the loop at In[2]:1 after a whole iteration.\n", "2 [2] 2", false},
		"outside a loop":  {"s.k = 2\ns.advance()", "stopped at In[1]:9.\n", "2 [0] 2", false},
		"in an inner loop that has not flushed": {"for {\nfor range 9 { s.advance() } }",
			"stopped the loop at In[2]:1 after a whole iteration.\n", "0 [0] 0", false},
		"in an inner loop": {"for {\nfor range 9 { s.advance(); s.x = s.x.Sum().Reshape(1) } }",
			"stopped at In[1]:9. The enclosing loop at In[2]:1 was mid-iteration", "2 [2] 2", true},
		"after a sort": {"for { sort.Ints([]int{s.k}); s.advance() }",
			"stopped at In[1]:9. The state may be mixed, since this could not be put back: whatever sort.Ints changed at In[2]:1.\n", "2 [2] 2", false},
	} {
		t.Run(name, func(t *testing.T) {
			notebook, err := interp.New()
			if err != nil {
				t.Fatal(err)
			}
			if _, err = notebook.Run(interp.Cell{Number: 1, Code: prelude}); err != nil {
				t.Fatal(err)
			}
			a := abandoner{flushes: flushes}
			log.SetOutput(&a)
			defer log.SetOutput(os.Stderr)
			_, err = notebook.Run(interp.Cell{Number: 2, Code: c.code})
			if err == nil || !strings.HasPrefix(err.Error(), "Interrupted: "+c.message) {
				t.Errorf("got %q, want %q", err, c.message)
			}
			if a.midway != c.midway {
				t.Errorf("midway is %v", a.midway)
			}
			shown, err := notebook.Run(interp.Cell{Number: 3, Code: "fmt.Sprint(s.k, s.x.Float64s(), seen)"})
			if err != nil || shown["text/plain"] != c.state {
				t.Errorf("the state is %v (%v), want %s", shown["text/plain"], err, c.state)
			}
		})
	}
}
