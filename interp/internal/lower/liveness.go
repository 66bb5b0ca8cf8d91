package lower

import (
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/rt"
)

type valueSet map[ssa.Value]bool

// liveness is what is still to be used before an instruction, and after it.
type liveness struct{ before, after valueSet }

// A run of operations may grow so deep that the engine computes it halfway, and must keep every temporary
// that is still in the pool. So one that is longer than longRun lets go of them every pauseEvery operations.
const (
	longRun    = 32
	pauseEvery = 4
)

// findPauses finds the operations before which the frame does that.
func (f *function) findPauses() {
	for _, block := range f.source.Blocks {
		var run []ssa.Instruction
		endRun := func() {
			for i := pauseEvery; len(run) > longRun && i < len(run); i += pauseEvery {
				f.pauses[run[i]] = true
			}
			run = nil
		}
		for _, instruction := range block.Instrs {
			if call, ok := instruction.(*ssa.Call); f.mayFlush(instruction) {
				endRun()
			} else if ok && isTensor(call.Type()) {
				run = append(run, call)
			}
		}
		endRun()
	}
}

// findLiveValues finds the registers with tensors or references that are still to be used at the start of
// each block. At each safepoint the frame keeps those alone, which releases a tensor after its last use.
func (f *function) findLiveValues() {
	f.lowered.Refers = slices.ContainsFunc(f.resultTypes(), rt.Refers)
	for _, parameter := range f.source.Params {
		f.hasTensors = f.hasTensors || f.holdsTensors(parameter.Type())
		f.lowered.Refers = f.lowered.Refers || f.refers(parameter)
	}
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			f.hasTensors = f.touchesTensors(instruction) || f.hasTensors
			if v, ok := instruction.(ssa.Value); ok && !f.elided[instruction] && f.refers(v) {
				f.lowered.Refers = true
			}
		}
	}
	if !f.hasTensors && !f.lowered.Refers {
		return
	}
	f.liveIn = map[*ssa.BasicBlock]valueSet{}
	for changed := true; changed; {
		changed = false
		for _, block := range slices.Backward(f.source.Blocks) {
			live := f.liveThrough(block, nil)
			changed = changed || len(live) != len(f.liveIn[block])
			f.liveIn[block] = live
		}
	}
}

// liveThrough walks a block backwards and returns what is live before it. It notes what is live at each safepoint.
func (f *function) liveThrough(block *ssa.BasicBlock, atSafepoints map[ssa.Instruction]liveness) valueSet {
	live := valueSet{}
	for _, next := range block.Succs {
		maps.Copy(live, f.liveOn(edge{block, next}))
	}
	for _, instruction := range slices.Backward(block.Instrs) {
		if defined, ok := instruction.(ssa.Value); ok {
			delete(live, defined)
		}
		var after valueSet
		if atSafepoints != nil && (f.mayFlush(instruction) || f.pauses[instruction]) {
			after = maps.Clone(live)
		}
		if _, isPhi := instruction.(*ssa.Phi); !isPhi {
			f.addTracked(live, f.operandsOf(instruction)...)
		}
		if _, defers := instruction.(*ssa.Defer); defers { // the caller's work is computed there, before anything can recover
			for _, parameter := range f.source.Params {
				f.addTracked(live, parameter)
			}
		}
		if after != nil {
			atSafepoints[instruction] = liveness{maps.Clone(live), after}
		}
	}
	return live
}

func (f *function) liveOn(e edge) valueSet {
	live := valueSet{}
	maps.Copy(live, f.liveIn[e.to])
	for _, incoming := range phisOn(e) {
		f.addTracked(live, incoming.value)
	}
	return live
}

// addTracked leaves out captured variables, which the closure holds.
func (f *function) addTracked(live valueSet, values ...ssa.Value) {
	for _, v := range values {
		_, isRegister := v.(ssa.Instruction)
		if slice := f.freshSliceBehind(v); slice != nil {
			live[slice] = true
		} else if (isRegister || isParameter(v)) && (f.holdsTensors(v.Type()) || f.refers(v)) {
			live[v] = true
		}
	}
}

func isParameter(v ssa.Value) bool {
	_, is := v.(*ssa.Parameter)
	return is
}

// isReceiver is true of the one parameter that is never borrowed. A call through an interface reads it from memory, which the method may overwrite.
func (f *function) isReceiver(parameter ssa.Value) bool {
	method := f.declared.Object
	return f.source.Parent() == nil && method != nil && gotype.Receiver(method) != nil && parameter == f.source.Params[0]
}

func (f *function) holdsTensors(t types.Type) bool {
	return slices.ContainsFunc(components(t), func(t types.Type) bool { return t != nil && rt.Contains(f.layout(t)) })
}

// touchesTensors reports whether an instruction could put a tensor into a register or the pool.
func (f *function) touchesTensors(instruction ssa.Instruction) bool {
	f.moveTo(instruction)
	if defined, ok := instruction.(ssa.Value); ok && (f.fresh[defined] || f.holdsTensors(defined.Type())) {
		return true
	}
	switch instruction := instruction.(type) {
	case *ssa.Alloc:
		return f.holdsTensors(pointee(instruction))
	case *ssa.Store:
		return f.holdsTensors(instruction.Val.Type())
	case *ssa.MapUpdate:
		return f.holdsTensors(instruction.Value.Type())
	case *ssa.Call:
		builtin, ok := instruction.Call.Value.(*ssa.Builtin)
		if ok && slices.Contains([]string{"append", "clear", "copy", "delete"}, builtin.Name()) {
			return rt.Contains(f.layout(instruction.Call.Args[0].Type()).Elem())
		}
	}
	return false
}

// isSafepoint reports whether an instruction could compute or release tensors, or let another goroutine do so.
func (f *function) isSafepoint(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.Send, *ssa.Select, *ssa.Go, *ssa.RunDefers:
		return true
	case *ssa.UnOp:
		return instruction.Op == token.ARROW
	case *ssa.Call:
		if builtin, ok := instruction.Call.Value.(*ssa.Builtin); ok {
			return builtin.Name() == "close"
		}
		callee := calleeOf(instruction.Common())
		return !library.Has(callee, library.Lazy) || gotype.Interpreted(callee) // as the generic rand.N is
	}
	return false
}

// keep emits the call that leaves the frame holding the live tensors alone. In a plain loop, those are the ones
// that it has held since the way in, so only a callee's temporaries make that necessary.
func (f *function) keep(live valueSet) {
	if f.hasTensors && f.inPlainCode() {
		f.when(whenFrame((*rt.Frame).HasTemporaries, true), func() { f.keepAll(live) })
	} else {
		f.keepAll(live)
	}
}

func (f *function) keepAll(live valueSet) {
	if !f.hasTensors {
		return
	}
	live = maps.Clone(live)
	maps.DeleteFunc(live, func(v ssa.Value, _ bool) bool { return !f.fresh[v] && !f.holdsTensors(v.Type()) })
	if f.kept != nil && maps.Equal(live, f.kept) {
		return
	}
	var registers, parameters []operand
	for v := range live {
		for _, register := range f.registersOf(v) {
			if isParameter(v) && !f.isReceiver(v) {
				parameters = append(parameters, register)
			} else if register.typ != nil && (rt.Contains(register.typ) || f.fresh[v]) {
				registers = append(registers, register)
			}
		}
	}
	count := len(registers)
	f.perform(append(registers, parameters...), func(frame *rt.Frame, in []reflect.Value) { frame.Keep(in[:count], in[count:]) })
	f.kept, f.lowered.Keeps = live, true
}
