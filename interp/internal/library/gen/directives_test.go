package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"testing"
)

// read gives the traits in a package tensor that has the doc comment and the declarations.
func read(t *testing.T, doc, declarations string) (map[string][]string, error) {
	t.Helper()
	fset, info := token.NewFileSet(), &types.Info{Defs: map[*ast.Ident]types.Object{}}
	file, err := parser.ParseFile(fset, "t.go", doc+"package tensor\ntype Tensor struct{}\n"+declarations, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{IgnoreFuncBodies: true}
	if _, err := config.Check("gokernel/tensor", fset, []*ast.File{file}, info); err != nil {
		t.Fatal(err)
	}
	return traitsIn(fset, []*ast.File{file}, info)
}

func TestAFunctionWithoutDirectivesHasNoTraits(t *testing.T) {
	traits, err := read(t, "", "func Neg(*Tensor) *Tensor {}\nfunc Split(*Tensor) []*Tensor {}")
	if err != nil || len(traits) > 0 {
		t.Errorf("got %v, %v", traits, err)
	}
}

func TestAFunctionsDirectivesOverrideThePackages(t *testing.T) {
	traits, err := read(t, "//gokernel:borrows\n//gokernel:lazy\n", `
func (*Tensor) Neg() *Tensor {}
func (*Tensor) Item() float64 {}
func Unbind(*Tensor) []*Tensor {}
func helper() *Tensor {}

//gokernel:eager
func Scope(func()) *Tensor {}

//gokernel:keeps
func Remember(any) *Tensor {}

//gokernel:fresh
func Split(*Tensor) (int, []*Tensor) {}

//gokernel:mustcheck
func Save(*Tensor) error {}`)
	want := map[string][]string{
		"(*gokernel/tensor.Tensor).Neg":  {"Borrows", "Lazy"},
		"(*gokernel/tensor.Tensor).Item": {"Borrows"},
		"gokernel/tensor.Unbind":         {"Borrows"},
		"gokernel/tensor.Scope":          {"Borrows"},
		"gokernel/tensor.Remember":       {"Lazy"},
		"gokernel/tensor.Split":          {"Borrows", "Fresh"},
		"gokernel/tensor.Save":           {"Borrows", "MustCheck"},
	}
	if err != nil || !reflect.DeepEqual(traits, want) {
		t.Errorf("got %v, %v", traits, err)
	}
}

func TestAWrongDirectiveFailsGeneration(t *testing.T) {
	for _, c := range []struct{ doc, declarations, want string }{
		{"", "//gokernel:borows\nfunc F() {}", `t.go:4:6: unknown directive "borows"`},
		{"", "// gokernel:borrows\nfunc F() {}", `unknown directive "// gokernel:borrows"`},
		{"", "//gokernel:\nfunc F() {}", `unknown directive ""`},
		{"", "//gokernel:borrows\n//gokernel:keeps\nfunc F() {}", "contradict"},
		{"", "//gokernel:keeps\nfunc F(*Tensor) {}", "must count it"},
		{"", "//gokernel:fresh\nfunc F() *Tensor {}", "a last result of type []*Tensor"},
		{"", "//gokernel:mustcheck\nfunc F() (int, error) {}", "an error as its only result"},
		{"", "//gokernel:eager\n\nfunc F() {}", "belongs in the doc comment"},
		{"", "//gokernel:eager\nfunc f() {}", "belongs in the doc comment"},
		{"//gokernel:lazy\n", "func Scope(func()) *Tensor {}", "say //gokernel:eager"},
		{"//gokernel:fresh\n", "", "cannot be a package's default"},
		{"//gokernel:borows\n", "func F() {}", "cannot be a package's default"},
	} {
		if _, err := read(t, c.doc, c.declarations); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s\ngot %v, want %q", c.doc, c.declarations, err, c.want)
		}
	}
}
