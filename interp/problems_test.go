package interp_test

import (
	"os"
	"strings"
	"testing"
)

func TestARedefinedTypeIsBlamedOnANameAtTheError(t *testing.T) {
	s := newSession(t)
	s.run("type S1 struct{}\ntype Box struct{ s S1 }\nfunc use(s S1) {}\nvar olds []S1\nvar box Box")
	printed(t, func() { s.run("type S1 struct{ n int }") }, &os.Stderr)
	for code, blamed := range map[string]string{
		"olds = append(olds, S1{})":       "olds",
		"func f() { olds[0] = S1{} }":     "olds",
		"use(S1{})":                       "use",
		"box.s = S1{}":                    "Box",
		"Box{s: S1{}}":                    "Box",
		"fmt.Println(box, olds[0].n + 1)": "olds",
	} {
		s.fails(code, "; "+blamed+" was made with an older version of the type S1")
	}
}

func TestAProblemIsReportedOnce(t *testing.T) {
	s := newSession(t)
	s.run("tt := tensor.Zeros(2)")
	if places := s.fails("tt[0]", "cannot index"); len(places) != 1 {
		t.Errorf("reported at %v", places)
	}
}

func TestUnpackingASliceGetsAHint(t *testing.T) {
	s := newSession(t)
	s.run("a := tensor.Arange(3)")
	s.fails("y, x := tensor.MeshgridIJ(a, a)", "that is a slice, which Go does not unpack", "take v[0], v[1]")
	s.fails("func f() { var n, h, w int; n, h, w = (a + 1).Shape() }", "that is a slice", "take v[0], v[1], v[2]")
	s.fails("var h, w = [2]int{}", "that is an array")
	for _, code := range []string{"u, v := a.SVD()", "u, v := a.Sum()", "u, v := func() int { var p, q []int; _, _ = p, q; return 0 }()"} {
		if _, failure := s.try(code, nil); failure == nil || strings.Contains(failure.Error(), "unpack") {
			t.Errorf("%s gave %v", code, failure)
		}
	}
}
