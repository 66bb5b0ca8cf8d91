package lower

import (
	"go/token"
	"slices"
)

// This file lets an access or a call work out a simple operand itself, as in a[i+1], a[i][j] or f(n-1). The
// operand's ops are "left" to it. It runs them as closures only where it cannot take its quick path.

// isShift reports whether an op adds a constant to an int, or subtracts one.
func isShift(o *op) bool {
	return o.code == opBinary && (o.operator == token.ADD || o.operator == token.SUB) && o.args[0].typ == intType && o.args[1].fixed
}

// leavesOperand gives the number of ops, from the first, that it has left to their one reader.
func (a *assembler) leavesOperand(ops []op) (count int) {
	o := &ops[0]
	toElement := func(rest []op) bool { return rest[0].code == opElement && a.isAccess(rest) }
	toCall := func(rest []op) bool { return rest[0].code == opCall && !rest[0].args[0].fixed }
	switch {
	case isShift(o) && (a.leaves(ops[:1], ops[1:], toElement) || a.leaves(ops[:1], ops[1:], toCall)),
		o.code == opLoad && isWord(o.results[0].typ) && a.leaves(ops[:1], ops[1:], toCall):
		return 1
	case a.isRow(ops) && a.leaves(ops[:2], ops[2:], toElement):
		return 2
	}
	return 0
}

// leaves notes that some ops are left to their reader, if that takes them, and the few ops between change
// nothing that they read. Since a row can fail, nothing after it may fail first.
func (a *assembler) leaves(left, rest []op, takes func(rest []op) bool) bool {
	value := left[len(left)-1].results[0]
	if a.reads[value] != 1 {
		return false
	}
	inputs := a.inputsOf(left)
	for i, o := range rest[:min(len(rest), stretchLength)] {
		switch {
		case slices.Contains(o.args, value):
			if !takes(rest[i:]) {
				return false
			}
			a.left[value] = left
			return true
		case slices.ContainsFunc(o.results, func(result operand) bool { return slices.Contains(inputs, result) }):
			return false
		case o.code <= opLoad && o.onlySetsRegisters(), len(left) == 1 && (o.code == opSite || o.code == opField || o.code == opElement):
		default:
			return false
		}
	}
	return false
}

func (a *assembler) inputsOf(ops []op) (inputs []operand) {
	for _, o := range ops {
		for _, arg := range o.args {
			inputs = append(append(inputs, arg, a.unloaded[arg]), a.inputsOf(a.left[arg])...)
		}
	}
	return inputs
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

func (a *assembler) leftTo(o *op) (closures []closure) {
	for _, arg := range o.args {
		closures = append(closures, a.unfused(a.left[arg]...)...)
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
