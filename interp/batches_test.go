package interp_test

import (
	"fmt"
	"strings"
	"testing"
)

// Consecutive tensor operations run as one call of compiled code, which must not show.

func TestAFailureAmongTensorOperationsNamesItsLineAndKeepsEarlierStores(t *testing.T) {
	s := newSession(t)
	s.run(`
		type State struct { x *tensor.Tensor; next *State }
		state, wide := &State{x: tensor.Ones(2)}, tensor.Ones(3)`)
	for i, c := range []struct{ statement, message string }{
		{"s.x = s.x.Add(wide)", "do not broadcast"},
		{"s.x = s.x.Add(s.next.x)", "nil pointer dereference"},
		{"s.x = s.x.Add(nil)", "not <nil>"},
		{"s.x = s.x.Slice(tensor.At(9))", "tensor.Slice"},
	} {
		code := "func step(s *State) {\ns.x = s.x.Add(1)\n" + c.statement + "\ns.x = s.x.Add(100)\n}\nstep(state)"
		if places := s.fails(code, c.message); places[0].Line != 3 && places[len(places)-1].Line != 3 {
			t.Errorf("%s failed at %v", c.statement, places)
		}
		s.expect("state.x.Max().Item()", fmt.Sprint(2+i))
	}
}

func TestALoadAmongTensorOperationsIsACopy(t *testing.T) {
	newSession(t).expect(`
		type State struct { x, y *tensor.Tensor; a, b float64; p, q any }
		func (s *State) swap() { s.x, s.y, s.a, s.b, s.p, s.q = s.y.Add(s.a), s.x, s.b, s.a, s.q, s.p }
		s := &State{tensor.Full(1, 1), tensor.Full(2, 1), 10, 20, nil, 3}
		s.swap()
		fmt.Sprint(s.x.Item(), s.y.Item(), s.a, s.b, s.p, s.q)`, "12 1 20 10 3 <nil>")
}

func TestTensorOperationsOverMoreVariablesThanACallCanPass(t *testing.T) {
	const count = 150
	var numbers, chain strings.Builder
	for i := range count {
		fmt.Fprintf(&numbers, "a%d := one * %[1]d\n", i)
		fmt.Fprintf(&chain, ".Add(a%d)", i)
	}
	newSession(t).expect(fmt.Sprintf("func sum(one float64) float64 {\n%sreturn tensor.Zeros(1)%s.Item()\n}\nsum(1)", &numbers, &chain),
		fmt.Sprint(count*(count-1)/2))
}
