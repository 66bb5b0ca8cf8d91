package interp

import (
	"go/scanner"
	"go/token"
	"go/types"
	"reflect"

	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/lower"
)

// reach finds the tensors and variables that a cell can get at, through its functions, methods and closures too.
// The rest of the cell, if magics have split it, is not compiled yet, so it counts for every name in it.
// The cell may be running, but no cell may be compiled meanwhile.
func (n *Notebook) reach(program *lower.Program, rest string) ledger.Reach {
	from := []reflect.Value{program.Statements}
	for _, name := range identifiers(rest) {
		object := n.names.Lookup(name)
		switch object.(type) {
		case *types.Var, *types.Func:
			if memory, found := n.linker.Existing(object); found {
				from = append(from, memory.Addr())
			}
		}
		if object != nil {
			from = append(from, n.linker.Methods(object.Type())...)
		}
	}
	return ledger.ReachOf(n.linker, from...)
}

func identifiers(code string) (names []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.EOF:
			return names
		case token.IDENT:
			names = append(names, text)
		}
	}
}
