package lower

import (
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// This file tells rt.Private of new containers, of the registers that refer to them, and of each way out for a reference.

// mostAtOnce keeps a step's arguments within a batch's.
const mostAtOnce = maxCrossing / 2

// refers reports whether a value could refer to a container.
func (f *function) refers(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Const, *ssa.Function, *ssa.Builtin:
		return false
	}
	return slices.ContainsFunc(components(v.Type()), func(t types.Type) bool { return t != nil && rt.Refers(f.layout(t)) })
}

// withReferences emits steps that get all the registers of the values that could refer to containers.
func (f *function) withReferences(values []ssa.Value, body func(*rt.Frame, []reflect.Value)) {
	for some := range slices.Chunk(f.referring(values), mostAtOnce) {
		f.perform(some, body)
	}
}

func (f *function) referring(values []ssa.Value) (registers []operand) {
	for _, v := range values {
		if _, isVariable := v.(*ssa.Global); isVariable && f.refers(v) {
			registers = append(registers, f.use(v))
		} else if f.refers(v) {
			registers = append(registers, f.registersOf(v)...)
		}
	}
	return slices.DeleteFunc(registers, func(o operand) bool { return o.typ == nil || !rt.Refers(o.typ) })
}

// share precedes handing values to code that could keep them.
func (f *function) share(values ...ssa.Value) { f.withReferences(values, (*rt.Frame).Share) }

// box precedes putting values in an interface or a closure.
func (f *function) box(values ...operand) {
	for _, v := range values {
		if rt.Contains(v.typ) {
			f.perform([]operand{v}, func(frame *rt.Frame, in []reflect.Value) { frame.Box(in[0]) })
		}
	}
}

// trackResult follows an instruction that may make a container, or hide a reference in an opaque type.
func (f *function) trackResult(instruction ssa.Instruction) {
	made := func(register operand) {
		if rt.Refers(register.typ) {
			f.perform([]operand{register}, func(frame *rt.Frame, in []reflect.Value) { frame.Made(in[0]) })
		}
	}
	switch in := instruction.(type) {
	case *ssa.Alloc:
		if in.Heap || !f.holdsTensors(pointee(in)) { // or else rt.Frame.Local has made it
			made(f.use(in))
		}
	case *ssa.MakeSlice, *ssa.MakeMap:
		made(f.use(in.(ssa.Value)))
	case *ssa.Call:
		if results := f.registersOf(in); library.Has(calleeOf(in.Common()), library.Fresh) && !f.fresh[in] {
			made(results[len(results)-1])
		}
	case *ssa.ChangeType, *ssa.Convert, *ssa.Slice, *ssa.SliceToArrayPointer:
		if !f.refers(in.(ssa.Value)) {
			f.share(f.operandsOf(in)...)
		}
	}
}

// refer tells the frame of the live references.
func (f *function) refer(live valueSet) {
	if f.lowered.Refers && f.inPlainCode() {
		f.emit(op{code: opNative, args: f.referring(slices.Collect(maps.Keys(live))), bind: bindRefer})
	} else if f.lowered.Refers {
		f.invoke((*rt.Frame).ForgetReferences, frame)
		f.withReferences(slices.Collect(maps.Keys(live)), (*rt.Frame).Refer)
	}
}

func (f *function) sweep(live valueSet) {
	f.refer(live)
	f.invoke((*rt.Frame).Sweep, frame)
}

// sweepsBefore reports whether an instruction is known to be one that may compute tensors. Calls into the
// standard library seldom do, so code that has no tensors does not pay for a sweep at each.
func (f *function) sweepsBefore(instruction ssa.Instruction) bool {
	if !f.mayFlush(instruction) {
		return false
	}
	call, isCall := instruction.(*ssa.Call)
	if !isCall {
		return f.hasTensors
	}
	callee := calleeOf(call.Common())
	if callee == nil || callsLowered(call.Common()) {
		return false
	}
	return f.hasTensors || callee == check.Done || strings.HasPrefix(packageOf(callee), "gokernel/")
}

// callsLowered reports whether a call is known to be direct.
func callsLowered(call *ssa.CallCommon) bool {
	switch call.Value.(type) {
	case *ssa.MakeClosure:
		return !call.IsInvoke()
	case *ssa.Function:
		callee := calleeOf(call)
		return callee == nil || callee != check.Show && callee != check.Done && (compiledOnDemand(callee) || gotype.InNotebook(callee))
	}
	return false
}

// printer matches the functions of fmt and log that keep no argument at all. Errorf keeps an error.
var printer = regexp.MustCompile(`^(fmt|log)\.[FS]?[pP]rint`)

func keepsNoReference(callee *types.Func) bool {
	return callee == check.Show || printer.MatchString(callee.FullName()) ||
		strings.HasPrefix(packageOf(callee), "gokernel/") && library.Has(callee, library.Borrows)
}

// announceCall is the last thing before a call. If that is direct, it hands over the arguments that are not used again.
// Otherwise the callee could keep any reference that it gets.
func (f *function) announceCall(call *ssa.CallCommon, callee operand, site *mirror.CallSite, live liveness) {
	args, isLent := f.lent[call]
	if !isLent {
		args = call.Args
	}
	if declared := calleeOf(call); declared != nil && !callsLowered(call) {
		if !keepsNoReference(declared) {
			f.share(args...)
		}
		return
	}
	var spent []operand
	for i, arg := range args {
		if live.before[arg] && !live.after[arg] && f.holdsTensors(arg.Type()) && !slices.Contains(args[:i], arg) {
			spent = append(spent, f.use(arg))
		}
	}
	if len(spent) > 0 {
		f.kept = nil
	}
	switch {
	case !callsLowered(call):
		f.announceUnknownCall(call, callee, site, spent, live)
	case len(spent) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(live.after)), f.refers):
		f.refer(live.after)
		f.perform(spent, (*rt.Frame).CallDirectly)
	case f.lowered.Refers:
		f.invoke(func(frame *rt.Frame) { frame.Direct = true }, frame)
	}
}

// announceUnknownCall is for a func value or, with a site, an interface's method.
func (f *function) announceUnknownCall(call *ssa.CallCommon, callee operand, site *mirror.CallSite, spent []operand, live liveness) {
	isLowered := rt.IsLowered
	if call.IsInvoke() {
		types, method := f.types, call.Method
		isLowered = func(receiver reflect.Value) bool { return types.IsInterpreted(receiver.Interface(), method) }
	}
	announce := func() {
		f.perform(append([]operand{callee}, spent...), func(frame *rt.Frame, in []reflect.Value) {
			if isLowered(in[0]) {
				frame.CallDirectly(in[1:])
			}
		})
		f.when(whenFrame((*rt.Frame).CallsDirectly, false), func() {
			f.share(append([]ssa.Value{call.Value}, call.Args...)...)
			f.invoke((*rt.Frame).Sweep, frame)
		})
	}
	if f.refer(live.after); len(spent) == 0 {
		f.when(unlessLowered(site), announce, callee)
	} else {
		announce()
	}
}
