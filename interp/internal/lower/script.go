package lower

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	yaegi "github.com/traefik/yaegi/interp"

	"gokernel/interp/internal/rt"
)

// A script is lowered functions that share an interpreter.
type script struct {
	text      strings.Builder
	functions []*rt.Function
}

// add takes a function's text from its parameters on.
func (s *script) add(f *rt.Function, text string) {
	fmt.Fprintf(&s.text, "\nfunc F%d%s\n", len(s.functions), text)
	s.functions = append(s.functions, f)
}

// load gives the functions their code.
func (s *script) load(symbols map[string]reflect.Value) {
	if len(s.functions) == 0 {
		return
	}
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard}) // where it would log each panic
	if err := interpreter.Use(yaegi.Exports{"s/s": symbols}); err != nil {
		panic(err)
	}
	// A dot import, because every qualified name would cost an allocation at each call.
	if _, err := interpreter.Eval("package main\n\nimport . \"s\"\n" + s.text.String()); err != nil {
		panic(err)
	}
	compiled := interpreter.Symbols("main")["main"]
	for i, f := range s.functions {
		f.Code = compiled[fmt.Sprintf("F%d", i)].Call
	}
}
