package interp_test

import (
	"os"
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
