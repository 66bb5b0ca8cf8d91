package lower

import (
	"fmt"
	"os"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/library"
)

// uncheckedCallee is callee for a call whose results are dropped. It warns of a failure in the calls that
// raise an exception in Python, which ported code does not check: a run would otherwise end well
// without its results, or go on without its weights.
func (f *function) uncheckedCallee(call *ssa.CallCommon) operand {
	callee := f.callee(call)
	if !library.Has(calleeOf(call), library.MustCheck) {
		return callee
	}
	function, at := f.symbols[callee.text], f.locate(f.pos)
	at.Column = 0
	return f.symbol(reflect.MakeFunc(callee.typ, func(in []reflect.Value) []reflect.Value {
		out := function.Call(in)
		if err := out[0].Interface(); err != nil {
			fmt.Fprintf(os.Stderr, "Warning: unchecked error at %v: %v\n", at, err)
		}
		return out
	}))
}
