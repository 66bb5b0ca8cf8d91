package lower

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"
)

// yaegi allocates every register and every expression anew at each call, which is most of what a
// call costs. These passes leave it fewer of both.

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

// shareRegisters lets values that live within one block use the registers of earlier ones.
func (f *function) shareRegisters() {
	lastUse, leavesBlock := map[ssa.Value]ssa.Instruction{}, valueSet{}
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			_, isPhi := instruction.(*ssa.Phi)
			for _, v := range f.operandsOf(instruction) {
				defined, ok := v.(ssa.Instruction)
				lastUse[v], leavesBlock[v] = instruction, leavesBlock[v] || !ok || isPhi || defined.Block() != block
			}
		}
	}
	vacant := map[reflect.Type][]operand{}
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			if v, ok := instruction.(ssa.Value); ok && lastUse[v] != nil && !leavesBlock[v] && f.canShareRegister(v) {
				f.moveTo(instruction)
				if t := f.layout(v.Type()); len(vacant[t]) > 0 {
					f.registers[v], vacant[t] = vacant[t][:1:1], vacant[t][1:]
				}
			}
			for _, v := range f.operandsOf(instruction) {
				if lastUse[v] == instruction && !leavesBlock[v] && f.canShareRegister(v) {
					register := f.registersOf(v)[0]
					vacant[register.typ], lastUse[v] = append(vacant[register.typ], register), nil
					f.lastRead[instruction] = append(f.lastRead[instruction], register)
				}
			}
		}
	}
}

// canShareRegister is false for a tuple and its parts, for a phi, which other blocks assign, and for
// a func, whose register yaegi leaves read-only after a call has assigned it. A fresh slice is live beyond its last reader.
func (f *function) canShareRegister(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Extract, *ssa.Phi:
		return false
	}
	switch v.Type().Underlying().(type) {
	case *types.Tuple, *types.Signature:
		return false
	}
	return !f.fresh[v]
}
