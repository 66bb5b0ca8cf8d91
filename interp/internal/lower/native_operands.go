package lower

import (
	"go/token"
	"reflect"
	"slices"
)

// This file lets an op work out a simple operand itself, as in a[i+1], a[i][j], f(n-1) or *p += y. The operand's
// ops are "left" to that reader. They are a shift, a load, or the two ops of a row.

// isShift reports whether an op adds a constant to an int, or subtracts one.
func isShift(o *op) bool {
	return o.code == opBinary && (o.operator == token.ADD || o.operator == token.SUB) && o.args[0].typ == intType && o.args[1].fixed
}

func isLoad(left []op) bool { return len(left) == 1 && left[0].code == opLoad }

// leavesOperand gives the number of ops, from the first, that it has left to their one reader.
func (a *assembler) leavesOperand(ops []op) (count int) {
	switch {
	case (isShift(&ops[0]) || ops[0].code == opLoad) && a.leaves(ops[:1], ops[1:]):
		return 1
	case a.isRow(ops) && a.leaves(ops[:2], ops[2:]):
		return 2
	}
	return 0
}

// leaves notes that some ops are left to their reader, if that takes them, and the few ops between change
// nothing that they read. Since a row can fail, nothing after it may fail first.
func (a *assembler) leaves(left, rest []op) bool {
	value := left[len(left)-1].results[0]
	if a.reads[value] != 1 {
		return false
	}
	inputs := a.inputsOf(left)
	for i, o := range rest[:min(len(rest), stretchLength)] {
		switch {
		case slices.Contains(o.args, value):
			if !a.takes(left, rest[i:]) {
				return false
			}
			a.left[value] = left
			return true
		case slices.ContainsFunc(o.results, func(result operand) bool { return slices.Contains(inputs, result) }):
			return false
		case o.code <= opLoad && o.onlySetsRegisters(), o.code == opPart:
		case len(left) == 1 && (o.code <= opSite || o.code == opField || o.code == opElement):
		default:
			return false
		}
	}
	return false
}

// takes reports whether the first of rest has a closure that does the work of the ops that are left to it.
func (a *assembler) takes(left, rest []op) bool {
	reader, value := &rest[0], left[len(left)-1].results[0]
	loadsFirst := isLoad(left) && reader.args[0] == value
	switch reader.code {
	case opCall:
		return loadsFirst || isWord(value.typ) && !reader.args[0].fixed
	case opElement:
		return loadsFirst && value.typ.Kind() == reflect.Slice || !isLoad(left) && a.isAccess(rest)
	case opPart:
		return loadsFirst && transfersOf(reader.results[0].typ).loadField != nil
	case opBinary:
		return loadsFirst && a.addsInPlace(&left[0], reader, &rest[1])
	}
	return false
}

func (a *assembler) inputsOf(ops []op) (inputs []operand) {
	for _, o := range ops {
		for _, arg := range o.args {
			inputs = append(append(inputs, arg), a.inputsOf(a.left[arg])...)
		}
	}
	return inputs
}

// source gives the offset of an operand or, if its load has been left to its reader, that of the pointer to it.
func (a *assembler) source(x operand) (offset uintptr, isPointer bool) {
	if left := a.left[x]; isLoad(left) {
		return a.offsets[left[0].args[0]], true
	}
	return a.offsets[x], false
}

// rowOf gives the opElement of an operand that is a row left to its reader, or else nil.
func (a *assembler) rowOf(x operand) *op {
	if left := a.left[x]; len(left) == 2 {
		return &left[0]
	}
	return nil
}

// shifted gives an operand as the offset of a register, and what to add to that.
func (a *assembler) shifted(x operand) (offset uintptr, shift uint) {
	left := a.left[x]
	if left == nil || !isShift(&left[0]) {
		return a.offsets[x], 0
	}
	if shift = uint(a.f.constantIn(left[0].args[1]).Int()); left[0].operator == token.SUB {
		shift = -shift
	}
	return a.offsets[left[0].args[0]], shift
}

// unfused gives a closure for each of some ops, after those that were left to it.
func (a *assembler) unfused(ops ...op) (closures []closure) {
	for i := range ops {
		closures = append(append(closures, a.leftTo(&ops[i])...), a.closure(&ops[i]))
	}
	return closures
}

// leftTo gives the closures that a reader runs where it cannot take its quick path. Any path follows the
// pointer to a first argument itself, so that no register keeps what was loaded alive.
func (a *assembler) leftTo(o *op) (closures []closure) {
	for i, arg := range o.args {
		if left := a.left[arg]; i > 0 || !isLoad(left) {
			closures = append(closures, a.unfused(left...)...)
		}
	}
	return closures
}

//go:noinline
func inTurn(closures []closure) closure {
	return func(r registers) {
		for _, do := range closures {
			do(r)
		}
	}
}
