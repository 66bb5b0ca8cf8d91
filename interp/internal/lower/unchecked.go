package lower

import (
	"fmt"
	"os"
	"reflect"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/library"
	"gokernel/interp/internal/source"
)

// uncheckedCallee is callee for a call whose results are dropped. It warns of a failure in the calls that
// raise an exception in Python, which ported code does not check: a run would otherwise end well
// without its results, or go on without its weights.
func (f *function) uncheckedCallee(call *ssa.CallCommon) operand {
	callee := f.callee(call)
	if !library.Has(calleeOf(call), library.MustCheck) || f.cell.UnreadErrors[call.Pos()] { // see watchUnreadError
		return callee
	}
	function, at := f.symbols[callee.text], f.locate(f.pos)
	at.Column = 0
	return f.symbol(reflect.MakeFunc(callee.typ, func(in []reflect.Value) []reflect.Value {
		out := function.Call(in)
		if err := out[0].Interface(); err != nil {
			warnOfError(at, err)
		}
		return out
	}))
}

// watchUnreadError follows a call whose error is assigned and never read. It warns of the first failure.
func (f *function) watchUnreadError(in *ssa.Call) {
	if !f.cell.UnreadErrors[in.Pos()] {
		return
	}
	results, at := f.registersOf(in), f.cell.Line(in.Pos())
	var warned atomic.Bool
	f.native(nil, results[len(results)-1:], func(in []reflect.Value) []reflect.Value {
		if err := in[0].Interface(); err != nil && !warned.Swap(true) {
			warnOfError(at, err)
		}
		return nil
	})
}

func warnOfError(at source.Position, err any) {
	fmt.Fprintf(os.Stderr, "Warning: unchecked error at %v: %v\n", at, err)
}
