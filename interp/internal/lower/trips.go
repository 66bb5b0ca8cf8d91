package lower

import (
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// trips finds how often a loop goes round, as bound + offset, if it counts up by one from a constant to a
// bound that is set before it. Otherwise the bound is nil. Only speed depends on the answer, so it ignores break.
func (l *Loop) trips() (bound ssa.Value, offset int) {
	for _, instruction := range l.Header.Instrs {
		phi, isPhi := instruction.(*ssa.Phi)
		if !isPhi {
			break
		}
		next, first := l.counting(phi)
		if next == nil {
			continue
		}
		if phi.Comment == "rangeindex" { // which starts one before the first element
			first++
		}
		for _, counter := range []ssa.Value{phi, next} {
			for _, reader := range *counter.Referrers() {
				if test, ok := reader.(*ssa.BinOp); ok && test.X == counter && l.endsAt(test) {
					if test.Op == token.LEQ {
						first--
					}
					return test.Y, -first
				}
			}
		}
	}
	return nil, 0
}

// counting gives the value that follows an int phi, and its first, if it is a counter.
func (l *Loop) counting(phi *ssa.Phi) (next *ssa.BinOp, first int) {
	if phi.Type() != types.Typ[types.Int] {
		return nil, 0
	}
	for i, value := range phi.Edges {
		var counts bool
		if !l.Blocks[l.Header.Preds[i]] {
			first, counts = intIn(value)
		} else if next, counts = value.(*ssa.BinOp); counts {
			step, _ := intIn(next.Y)
			counts = next.Op == token.ADD && next.X == phi && step == 1
		}
		if !counts {
			return nil, 0
		}
	}
	return next, first
}

// endsAt reports whether the loop is left once a counter is no longer below a value from outside it.
func (l *Loop) endsAt(test *ssa.BinOp) bool {
	block := test.Block()
	branch, branches := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	bound, isComputed := test.Y.(ssa.Instruction)
	return (test.Op == token.LSS || test.Op == token.LEQ) && branches && branch.Cond == test &&
		l.Blocks[block] && !l.Blocks[block.Succs[1]] && (!isComputed || !l.Blocks[bound.Block()])
}

func intIn(v ssa.Value) (n int, isConstant bool) {
	c, isConstant := v.(*ssa.Const)
	if !isConstant || c.Value == nil || c.Value.Kind() != constant.Int {
		return 0, false
	}
	return int(c.Int64()), true
}
