package interp_test

import "testing"

func TestAResultThatContainsItselfIsDescribed(t *testing.T) {
	const cannot = " contains itself, so it cannot be shown."
	s := newSession(t)
	s.expect("type Nd struct{ kids []any }; n := Nd{make([]any, 1)}; n.kids[0] = n; n", "This main.Nd"+cannot)
	s.expect("&n", "This *main.Nd"+cannot)
	s.expect("m := map[int]any{}; m[0] = m; m", "This map[int]interface {}"+cannot)
	s.expect("type L []L; l := L{nil}; l[0] = l; l", "This main.L"+cannot)

	s.expect("shared := []any{1}; []any{shared, shared, nil}", "[[1] [1] <nil>]")
	s.expect("prefix := []any{1, nil}; prefix[1] = prefix[:1]; prefix", "[1 [1]]")
	s.expect("(*Nd)(nil)", "<nil>")
	s.expect(`type Named []any; func (Named) String() string { return "named" }; named := Named{nil}; named[0] = named; []any{named}`, "[named]")
	s.expect("struct{ hidden Named }{named}", "This struct { hidden main.Named }"+cannot)
}
