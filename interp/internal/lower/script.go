package lower

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	yaegi "github.com/traefik/yaegi/interp"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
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

// load gives the functions their code. yaegi cannot be stopped, but it touches only its own
// interpreter, so after an interrupt it is left to finish alone.
func (s *script) load(symbols map[string]reflect.Value, interrupts <-chan struct{}) {
	if len(s.functions) == 0 {
		return
	}
	var compiled map[string]reflect.Value
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- recover() }()
		compiled = evaluate(s.text.String(), symbols)
	}()
	select {
	case <-interrupts:
		panic(refusal{source.ErrInterrupted})
	case failure := <-ended:
		if failure != nil {
			panic(failure)
		}
	}
	for i, f := range s.functions {
		f.Code = compiled[fmt.Sprintf("F%d", i)].Call
	}
}

// evaluate has a new interpreter compile the text, and gives its functions by name.
func evaluate(text string, symbols map[string]reflect.Value) map[string]reflect.Value {
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard}) // where it would log each panic
	if err := interpreter.Use(yaegi.Exports{"s/s": symbols}); err != nil {
		panic(err)
	}
	// A dot import, because every qualified name would cost an allocation at each call.
	if _, err := interpreter.Eval("package main\n\nimport . \"s\"\n" + text); err != nil {
		panic(err)
	}
	return interpreter.Symbols("main")["main"]
}
