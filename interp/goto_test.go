package interp_test

import "testing"

func TestAGotoCannotRepeatATopLevelDeclaration(t *testing.T) {
	const loop = "L: j := i*2; fs = append(fs, func() int { return j }); i++; if i < 3 { goto L }"
	s := newSession(t)
	s.run("var fs []func() int; i := 0")
	s.fails(loop, "goto L jumps back over the declaration of j")
	s.expect("{ "+loop+" }; fmt.Sprint(fs[0](), fs[2]())", "0 4")
	s.expect("n := 0; L: n++; if k := n; k < 3 { goto L }; after := n; after", "3")
}
