package lower

import (
	"fmt"
	"os"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// mustNotFailUnseen has the calls that raise an exception in Python, so that ported code does not
// check them. A run would end well without its results, or go on without its weights.
var mustNotFailUnseen = []string{"gokernel/tensor.Save", "gokernel/tensor.Savez", "gokernel/nn.Save", "gokernel/nn.Load"}

// uncheckedCallee is callee for a call whose results are dropped.
func (f *function) uncheckedCallee(call *ssa.CallCommon) operand {
	callee := f.callee(call)
	if declared := calleeOf(call); declared == nil || !slices.Contains(mustNotFailUnseen, declared.FullName()) {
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
