package interp

import (
	"go/token"
	"go/types"
	"reflect"

	"gokernel/internal/frontend/widget"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// Call runs f, which may call the notebook's functions, as if it were the statements of a cell that has no code.
// Unless changes is set, the notebook's State stays as it was. The error is an *Error.
func (n *Notebook) Call(cell Cell, f func(), changes bool) error {
	if !changes {
		defer func(before State) { n.state = before }(n.state)
	}
	nowhere := &check.Cell{Source: &source.Cell{Number: -1}}
	if failure := n.execute(execution{cell, nowhere, &lower.Program{Statements: reflect.ValueOf(f)}}); failure != nil {
		return failure
	}
	return nil
}

// callbackRoots give a name to the tensors that the functions of controls have captured.
func callbackRoots() (roots []ledger.Root) {
	for _, f := range widget.Callbacks() {
		variable := types.NewVar(token.NoPos, nil, callbackHolder, types.NewSignatureType(nil, nil, nil, nil, nil, false))
		roots = append(roots, ledger.Root{Variable: variable, Memory: rt.Copy(reflect.ValueOf(f))})
	}
	return roots
}

const callbackHolder = "display.Interact"
