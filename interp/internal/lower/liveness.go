package lower

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/rt"
)

type valueSet map[ssa.Value]bool

// findLiveTensors finds the registers with tensors that are still to be used at the start of each
// block. At each safepoint the frame keeps those alone, which releases a tensor after its last use.
func (f *function) findLiveTensors() {
	if !slices.ContainsFunc(f.source.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, f.touchesTensors) }) {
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

// liveThrough walks a block backwards and returns what is live before it. It notes what is live before each safepoint.
func (f *function) liveThrough(block *ssa.BasicBlock, atSafepoints map[ssa.Instruction]valueSet) valueSet {
	live := valueSet{}
	for _, next := range block.Succs {
		maps.Copy(live, f.liveOn(edge{block, next}))
	}
	for _, instruction := range slices.Backward(block.Instrs) {
		if defined, ok := instruction.(ssa.Value); ok {
			delete(live, defined)
		}
		if _, isPhi := instruction.(*ssa.Phi); !isPhi {
			f.addTracked(live, f.operandsOf(instruction)...)
		}
		if atSafepoints != nil && f.mayFlush(instruction) {
			atSafepoints[instruction] = maps.Clone(live)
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

// addTracked leaves out parameters, which the caller holds.
func (f *function) addTracked(live valueSet, values ...ssa.Value) {
	for _, v := range values {
		if slice := f.freshSliceBehind(v); slice != nil {
			live[slice] = true
		} else if _, isRegister := v.(ssa.Instruction); isRegister && f.holdsTensors(v.Type()) {
			live[v] = true
		}
	}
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

// keep emits the call that leaves the frame holding the live tensors alone.
func (f *function) keep(live valueSet) {
	if f.liveIn == nil || f.kept != nil && maps.Equal(live, f.kept) {
		return
	}
	var args []operand
	for v := range live {
		for _, register := range f.registersOf(v) {
			if register.typ != nil && (rt.Contains(register.typ) || f.fresh[v]) {
				args = append(args, register)
			}
		}
	}
	f.perform(args, (*rt.Frame).Keep)
	f.kept = live
}
