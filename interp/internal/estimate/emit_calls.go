package estimate

import (
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

// This file has the probes around calls of compiled code, which has none inside it.

// compiledCallee gives the compiled function that a call names, or nil. The standard generic functions are not compiled.
func compiledCallee(call *ssa.CallCommon) *types.Func {
	callee := lower.Callee(call)
	if callee == nil || gotype.Interpreted(callee) || gotype.Generic(callee) {
		return nil
	}
	return callee
}

// foreignCallee is compiledCallee for the functions that are not the kernel's own.
func foreignCallee(call *ssa.CallCommon) *types.Func {
	callee := compiledCallee(call)
	if callee == nil || strings.HasPrefix(callee.Pkg().Path(), "gokernel/") {
		return nil
	}
	return callee
}

// callsValue reports whether the callee is a func value, which only the running code can identify.
func callsValue(call *ssa.CallCommon) bool {
	switch call.Value.(type) {
	case *ssa.Function, *ssa.Builtin, *ssa.MakeClosure:
		return false
	}
	return !call.IsInvoke()
}

func runtimeName(function reflect.Value) string { return runtime.FuncForPC(function.Pointer()).Name() }

// mayCallBack reports whether a call may be one of foreign code that can reach the cell's functions.
func (e *emitter) mayCallBack(call *ssa.CallCommon) bool {
	leadsToCode := func(v ssa.Value) bool { return !is(v, ^0) && e.Layout(v) != rt.TensorType }
	return !e.inScalarLoop() && (callsValue(call) || foreignCallee(call) != nil) && slices.ContainsFunc(e.Arguments(call), leadsToCode)
}

func (e *emitter) beforeCall(in *ssa.Call) {
	call := in.Common()
	if compiledCallee(call) != nil || calls(in, "copy") {
		e.spendOnSlices(e.Arguments(call)...)
	}
	switch {
	case !e.mayCallBack(call):
	case callsValue(call):
		e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) {
			name := runtimeName(in[0]) // that of a lowered function is in package reflect, and a stand-in's is in gokernel/interp
			if !strings.HasPrefix(name, "reflect.") && (!strings.HasPrefix(name, "gokernel/") || strings.HasPrefix(name, "gokernel/interp/")) {
				g.beginCompiledCall(f, "A compiled function")
			}
		}, call.Value)
	default:
		name := shortName(foreignCallee(call))
		e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) { g.beginCompiledCall(f, name) })
	}
}

func (e *emitter) afterCall(in *ssa.Call) {
	if compiledCallee(in.Common()) != nil && len(*in.Referrers()) > 0 {
		e.spendOnSlices(in)
	}
	if e.mayCallBack(in.Common()) {
		e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) { g.endCompiledCall(f) })
	}
}

func shortName(function *types.Func) string {
	receiver := gotype.Receiver(function)
	if receiver != nil {
		return function.Pkg().Name() + "." + receiver.Obj().Name() + "." + function.Name()
	}
	return function.Pkg().Name() + "." + function.Name()
}
