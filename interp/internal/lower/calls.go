package lower

import (
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

func (f *function) emitCallInstruction(in *ssa.Call, live liveness) {
	call, results := in.Common(), f.registersOf(in)
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		f.emitBuiltin(in, builtin)
		return
	}
	if f.emitOrdered(in) {
		return
	}
	declared := calleeOf(call)
	if declared == check.Done {
		f.invoke((*rt.Frame).Done, frame, f.use(call.Args[0]))
		return
	}
	if declared == nil || packageOf(declared) != "math" {
		site := f.here()
		site.Intermediate = onlyRecords(in) && feedsOperations(in)
		f.setSite(site)
	}
	if declared != nil && !gotype.Interpreted(declared) && f.isSafepoint(in) {
		f.ifInterrupted(f.here(), (*rt.Frame).Poll)
	}
	if declared != nil && f.hasTensors && (declared == check.Show || packageOf(declared) == "fmt") {
		f.invoke((*rt.Frame).Flush, frame) // inside a String method, fmt would swallow the failure
	}
	if declared != nil && slices.Contains([]string{"time.Now", "time.Since", "time.Until"}, declared.FullName()) {
		f.invoke((*rt.Frame).CatchUp, frame)
	}
	defer f.watchUnreadError(in)
	if call.IsInvoke() {
		f.emitMethodCall(call, results, live)
		return
	}
	resolve := f.callee
	if len(*in.Referrers()) == 0 {
		resolve = f.uncheckedCallee
	}
	callee := resolve(call)
	if _, static := call.Value.(*ssa.Function); !static {
		f.checkNotNil(call.Value)
	}
	f.announceCall(call, callee, nil, live)
	if lent, isLent := f.lent[call]; isLent {
		f.emitLentCall(results, callee, f.uses(lent...), spreads(call, lent))
	} else {
		f.emitCall(results, callee, f.uses(call.Args...))
	}
}

// emitMethodCall is a call through an interface.
func (f *function) emitMethodCall(call *ssa.CallCommon, results []operand, live liveness) {
	types, method, signature := f.types, call.Method, f.layout(call.Method.Signature())
	site, tell := types.CallSite(method, signature), changesByMethod(method)
	f.checkNotNil(call.Value)
	f.announceCall(call, f.use(call.Value), site, live)
	f.native(results, append(f.uses(call.Value), append(f.uses(call.Args...), frame)...), func(in []reflect.Value) []reflect.Value {
		receiver, last := in[0].Interface(), len(in)-1
		tell(frameIn(in[last:]), receiver)
		return rt.Call{Function: types.Method(receiver, method, signature), Args: in[1:last]}.Run()
	})
	f.shortcut(callMethod(site), 0)
}

// callee gives the func value that is called. An interface's method is bound to its receiver.
func (f *function) callee(call *ssa.CallCommon) operand {
	if !call.IsInvoke() {
		return f.use(call.Value)
	}
	types, method, bound := f.types, call.Method, f.temporary(f.layout(call.Method.Signature()))
	tell := changesByMethod(method)
	f.native([]operand{bound}, withFrame(f.use(call.Value)), func(in []reflect.Value) []reflect.Value {
		receiver := in[1].Interface()
		tell(frameIn(in), receiver)
		return []reflect.Value{types.Method(receiver, method, bound.typ)}
	})
	return bound
}

// postponed evaluates the function and arguments of a go or defer statement, and passes them to
// schedule together with the frame in target.
func (f *function) postponed(call *ssa.CallCommon, target operand, schedule func(*rt.Frame, rt.Call)) {
	f.setSite(f.here())
	f.share(call.Value)
	f.share(call.Args...)
	args := f.uses(call.Args...)
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		args = slices.Concat([]operand{f.builtinAsFunction(builtin, args), frame}, args)
	} else {
		args = slices.Concat([]operand{f.uncheckedCallee(call)}, args)
	}
	f.native(nil, slices.Concat([]operand{target}, args), func(in []reflect.Value) []reflect.Value {
		schedule(frameIn(in), rt.Call{Function: in[1], Args: in[2:]})
		return nil
	})
}

func (f *function) emitGo(in *ssa.Go) {
	f.invoke((*rt.Frame).FlushIfGuarded, frame)
	f.postponed(in.Common(), frame, (*rt.Frame).Go)
}

func (f *function) emitDefer(in *ssa.Defer) {
	target := frame
	if in.DeferStack != nil { // the body of a range over a function defers to the function around it
		target = f.use(in.DeferStack)
	}
	recovers := f.recoverTest(in.Common())
	f.postponed(in.Common(), target, func(target *rt.Frame, call rt.Call) { target.Defer(call, recovers(call.Function)) })
}

// declareResults tells the frame about the variables that ssa's recover block would return.
func (f *function) declareResults(after *ssa.Alloc) {
	variables := f.resultVariables()
	if len(variables) > 0 && variables[len(variables)-1] == after {
		f.perform(f.uses(variables...), (*rt.Frame).Results)
	}
}

func (f *function) emitClosure(in *ssa.MakeClosure) {
	function, captured := f.literal(in.Fn.(*ssa.Function)), f.uses(in.Bindings...)
	f.box(captured...) // a bound receiver; variables are captured by pointer
	f.compute(in, captured, func(in []reflect.Value) reflect.Value {
		closure := &rt.Closure{Function: function}
		for _, v := range in {
			closure.Captured = append(closure.Captured, rt.Copy(v))
		}
		return closure.Value()
	})
}
