package lower

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/library"
	"gokernel/interp/internal/rt"
)

// findFreshSlices finds the new slices that bundled functions return, such as ValueAndGrad's gradients, whose
// elements are only ever read. The frame holds those tensors while the slice is live, and not the
// slice itself, so they go at its last use without waiting for a collection.
func (f *function) findFreshSlices() {
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			call, ok := instruction.(*ssa.Call)
			if !ok || !library.Has(calleeOf(call.Common()), library.Fresh) {
				continue
			}
			names := []ssa.Value{call}
			if last := len(components(call.Type())) - 1; last > 0 {
				names = extractsOf(call, last)
			}
			if !slices.ContainsFunc(names, func(slice ssa.Value) bool { return !isOnlyRead(slice) }) {
				for _, v := range append(names, call) {
					f.fresh[v] = true
				}
			}
		}
	}
}

func extractsOf(tuple ssa.Value, index int) (parts []ssa.Value) {
	for _, referrer := range *tuple.Referrers() {
		if part, ok := referrer.(*ssa.Extract); ok && part.Index == index {
			parts = append(parts, part)
		}
	}
	return parts
}

func isOnlyRead(slice ssa.Value) bool {
	return !slices.ContainsFunc(*slice.Referrers(), func(referrer ssa.Instruction) bool {
		switch use := referrer.(type) {
		case *ssa.IndexAddr:
			return slices.ContainsFunc(*use.Referrers(), func(in ssa.Instruction) bool {
				load, ok := in.(*ssa.UnOp)
				return !ok || load.Op != token.MUL
			})
		case *ssa.Call:
			builtin, ok := use.Call.Value.(*ssa.Builtin)
			return !ok || builtin.Name() != "len"
		}
		return true
	})
}

// freshSliceBehind gives the fresh slice that v is, is a tuple with, or points into, or else nil.
func (f *function) freshSliceBehind(v ssa.Value) ssa.Value {
	if element, ok := v.(*ssa.IndexAddr); ok {
		v = element.X
	}
	if f.fresh[v] {
		return v
	}
	return nil
}

// takeOverFreshSlice follows a call.
func (f *function) takeOverFreshSlice(call *ssa.Call) {
	if registers := f.registersOf(call); f.fresh[call] {
		f.perform(registers[len(registers)-1:], (*rt.Frame).TakeOver)
	}
}
