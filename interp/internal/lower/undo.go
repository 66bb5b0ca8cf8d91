package lower

import (
	"go/token"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// This file decides which stores go in the undo log, which puts them back if a flush fails.

// isLogged reports whether a store goes to memory that anything but this call of the function could see.
// A store to other memory is like one to a register. Undoing it would even do harm: a deferred closure
// would find its captured variables back at nil.
func (f *function) isLogged(store ssa.Instruction, address ssa.Value) bool {
	made := originOf(address)
	if variable, ok := made.(*ssa.Alloc); ok && !variable.Heap {
		return false
	}
	switch made.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
		return f.followsEscape(store, made)
	}
	return true
}

// originOf gives the variable, slice or map that an address or a slice points into.
func originOf(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return originOf(v.X)
	case *ssa.IndexAddr:
		return originOf(v.X)
	case *ssa.Slice:
		return originOf(v.X)
	}
	return v
}

// followsEscape reports whether some path from the making of memory to a store lets a reference to that memory out.
func (f *function) followsEscape(store ssa.Instruction, made ssa.Value) bool {
	seen := map[*ssa.BasicBlock]bool{}
	var search func(block *ssa.BasicBlock, end int) bool
	search = func(block *ssa.BasicBlock, end int) bool {
		start, isFirst := -1, block == made.(ssa.Instruction).Block()
		if isFirst {
			start = f.indexOf(made.(ssa.Instruction))
		}
		for _, escape := range f.escapesOf(made) {
			if escape.Block() == block && start < f.indexOf(escape) && f.indexOf(escape) < end {
				return true
			}
		}
		return !isFirst && slices.ContainsFunc(block.Preds, func(previous *ssa.BasicBlock) bool {
			unseen := !seen[previous]
			seen[previous] = true
			return unseen && search(previous, len(previous.Instrs))
		})
	}
	return search(store.Block(), f.indexOf(store))
}

// escapesOf lists the instructions that do more with a reference than to load and store through it.
func (f *function) escapesOf(reference ssa.Value) []ssa.Instruction {
	escapes, known := f.escapes[reference]
	if known {
		return escapes
	}
	for _, use := range *reference.Referrers() {
		derived, isValue := use.(ssa.Value)
		switch {
		case isValue && originOf(derived) != derived:
			escapes = append(escapes, f.escapesOf(derived)...)
		case !onlyAccesses(use, reference):
			escapes = append(escapes, use)
		}
	}
	f.escapes[reference] = escapes
	return escapes
}

func onlyAccesses(use ssa.Instruction, reference ssa.Value) bool {
	switch use := use.(type) {
	case *ssa.UnOp:
		return use.Op == token.MUL
	case *ssa.Store:
		return use.Val != reference
	case *ssa.MapUpdate:
		return use.Key != reference && use.Value != reference
	case *ssa.Lookup:
		return use.Index != reference
	case *ssa.Call:
		builtin, ok := use.Call.Value.(*ssa.Builtin)
		return ok && (builtin.Name() == "len" || builtin.Name() == "cap")
	}
	return false
}

// indexOf gives an instruction's position in its block.
func (f *function) indexOf(instruction ssa.Instruction) int {
	if _, known := f.indices[instruction]; !known {
		for i, other := range instruction.Block().Instrs {
			f.indices[other] = i
		}
	}
	return f.indices[instruction]
}

// vacates reports whether a store assigns nil, or an empty struct or array.
func (f *function) vacates(store *ssa.Store) bool {
	zero, ok := store.Val.(*ssa.Const)
	if !ok || zero.Value != nil {
		return false
	}
	// Package ssa also starts *s = T{x: y} by storing an empty T, and then stores to the field.
	next, ok := store.Block().Instrs[f.indexOf(store)+1].(*ssa.Store)
	return zero.IsNil() || !ok || next.Addr == store.Addr || originOf(next.Addr) != originOf(store.Addr)
}

// logPlace precedes a plain store through its first argument, while the frame is logging.
func logPlace(frame *rt.Frame, in []reflect.Value) { frame.Log(in[0].Elem()) }

// scalarLoopAround gives the outermost scalar loop that a block is in, or nil. No flush happens while that runs.
func (f *function) scalarLoopAround(block *ssa.BasicBlock) *Loop {
	for _, l := range f.loops[block] {
		if l.Scalar && l.Header.Dominates(block) {
			return l
		}
	}
	return nil
}

// loggedBeforeLoop reports whether a store is one in a scalar loop to a plain variable, such as a sum.
// Its old value is logged once, as the loop starts.
func (f *function) loggedBeforeLoop(store *ssa.Store) bool {
	_, isCaptured := store.Addr.(*ssa.FreeVar)
	return (isCaptured || isNotebookVariable(store.Addr)) && f.scalarLoopAround(store.Block()) != nil && !rt.Leads(f.layout(store.Val.Type()))
}

// logBeforeLoop logs those variables, if the edge enters such a loop.
func (f *function) logBeforeLoop(e edge) {
	l := f.scalarLoopAround(e.to)
	if l == nil || l.Header != e.to || l.Header.Dominates(e.from) {
		return
	}
	logged := valueSet{}
	for block := range l.Blocks {
		for _, instruction := range block.Instrs {
			store, ok := instruction.(*ssa.Store)
			if ok && !logged[store.Addr] && f.loggedBeforeLoop(store) {
				logged[store.Addr] = true
				f.when(whenLogging, func() { f.perform(f.uses(store.Addr), logPlace) })
			}
		}
	}
}
