package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// shareFieldAddresses computes the address of s.x once in a block.
func (f *function) shareFieldAddresses() {
	type field struct {
		of    ssa.Value
		index int
	}
	replaced := map[ssa.Value]ssa.Value{}
	for _, block := range f.source.DomPreorder() {
		first := map[field]*ssa.FieldAddr{}
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				if replaced[*operand] != nil {
					*operand = replaced[*operand]
				}
			}
			address, ok := instruction.(*ssa.FieldAddr)
			if !ok || feedsPhi(address) {
				continue
			}
			if key := (field{address.X, address.Field}); first[key] == nil {
				first[key] = address
			} else {
				replaced[address], f.elided[address] = first[key], true
			}
		}
	}
}

func feedsPhi(v ssa.Value) bool {
	for _, referrer := range *v.Referrers() {
		if _, ok := referrer.(*ssa.Phi); ok {
			return true
		}
	}
	return false
}

// mostSearched bounds the blocks that are searched for a use of a loop's variable.
const mostSearched = 64

// updateInPlace gives a loop's variable and its next value one register, so that i++ needs no move at the back edge.
func (f *function) updateInPlace() {
	if f.newHook != nil { // which may revise either
		return
	}
	for _, block := range f.source.Blocks {
		for _, next := range block.Succs {
			l := f.backEdge[edge{block, next}]
			if l == nil || !next.Dominates(block) {
				continue
			}
			for _, in := range phisOn(edge{block, next}) {
				update, ok := in.value.(*ssa.BinOp)
				if ok && f.registers[update] == nil && f.registers[in.phi] == nil && next.Dominates(update.Block()) && !f.outlives(in.phi, update, l) {
					f.registers[update] = f.registersOf(in.phi)
				}
			}
		}
	}
}

// outlives reports whether a phi of the loop's header may be read after an instruction, before it is next assigned.
func (f *function) outlives(phi *ssa.Phi, update ssa.Instruction, l *Loop) bool {
	readIn, readOutside := map[*ssa.BasicBlock]bool{}, false
	for _, use := range *phi.Referrers() {
		blocks, isLater := []*ssa.BasicBlock{use.Block()}, f.indexOf(use) > f.indexOf(update)
		if other, ok := use.(*ssa.Phi); ok { // which reads it at the end of a block before
			blocks, isLater = nil, true
			for i, v := range other.Edges {
				if v == phi {
					blocks = append(blocks, other.Block().Preds[i])
				}
			}
		}
		if f.elided[use] || isLater && slices.Contains(blocks, update.Block()) { // an elided use is put off until a call
			return true
		}
		for _, block := range blocks {
			readIn[block], readOutside = true, readOutside || !l.Blocks[block]
		}
	}
	seen := map[*ssa.BasicBlock]bool{l.Header: true}
	var reaches func(*ssa.BasicBlock) bool
	reaches = func(block *ssa.BasicBlock) bool {
		if seen[block] || !readOutside && !l.Blocks[block] {
			return false
		}
		seen[block] = true
		return readIn[block] || len(seen) > mostSearched || slices.ContainsFunc(block.Succs, reaches)
	}
	return slices.ContainsFunc(update.Block().Succs, reaches)
}
