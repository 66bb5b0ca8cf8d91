package lower

import (
	"go/types"
	"reflect"
	"slices"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

// This file has what package rt needs to hide laziness from code that recovers. See guard.go there.

// noteRecover finds out whether the function could stop a panic if it were deferred.
func (f *function) noteRecover() {
	if method, ok := f.source.Object().(*types.Func); ok && f.lowered.Wrapper {
		f.lowered.Recovers = f.methodRecovers(method)
		return
	}
	if !slices.ContainsFunc(f.source.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, callsRecover) }) {
		return
	}
	f.lowered.Recovers = new(atomic.Bool)
	f.lowered.Recovers.Store(true)
	if method := f.declared.Object; f.source.Parent() == nil && method != nil && gotype.Receiver(method) != nil {
		f.methodRecovers(method).Store(true)
	}
}

func callsRecover(instruction ssa.Instruction) bool {
	call, ok := instruction.(ssa.CallInstruction)
	if !ok {
		return false
	}
	builtin, ok := call.Common().Value.(*ssa.Builtin)
	return ok && builtin.Name() == "recover"
}

// methodRecovers says whether any method of that name calls recover, for a call whose receiver is not known yet.
func (l *Linker) methodRecovers(method *types.Func) *atomic.Bool {
	if l.recovering[method.Name()] == nil {
		l.recovering[method.Name()] = new(atomic.Bool)
	}
	return l.recovering[method.Name()]
}

// recoverTest gives a test, for the moment of a defer statement, of whether its function may recover.
func (f *function) recoverTest(call *ssa.CallCommon) func(function reflect.Value) bool {
	if !call.IsInvoke() {
		return rt.Recovers
	}
	recovers := f.methodRecovers(call.Method)
	return func(reflect.Value) bool { return recovers.Load() }
}

// resultVariables lists those that the function returns if it recovers. It has none without a defer statement.
func (f *function) resultVariables() (variables []ssa.Value) {
	if f.source.Recover == nil {
		return nil
	}
	for _, instruction := range f.source.Recover.Instrs {
		if load, ok := instruction.(*ssa.UnOp); ok {
			variables = append(variables, load.X)
		}
	}
	return variables
}

// storesResult reports whether an instruction stores to one of those, outside the scalar loops, which must stay fast.
func (f *function) storesResult(instruction ssa.Instruction) bool {
	store, ok := instruction.(*ssa.Store)
	return ok && slices.Contains(f.resultVariables(), originOf(store.Addr)) && f.scalarLoopAround(store.Block()) == nil
}

// mayFlush is isSafepoint, and is also true of the instructions that flush only in code that recovers.
func (f *function) mayFlush(instruction ssa.Instruction) bool {
	_, defers := instruction.(*ssa.Defer)
	return defers || f.storesResult(instruction) || f.isSafepoint(instruction)
}

// discardResults tells the frame of a call's tensors, if the code may never look at them.
func (f *function) discardResults(call *ssa.Call) {
	_, isTuple := call.Type().(*types.Tuple)
	if f.holdsTensors(call.Type()) && (isTuple || len(*call.Referrers()) == 0) {
		f.perform(f.registersOf(call), (*rt.Frame).Discard)
	}
}
