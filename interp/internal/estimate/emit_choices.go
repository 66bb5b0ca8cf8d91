package estimate

import (
	"go/token"
	"go/types"
	"math"
	"math/cmplx"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

// This file finds the conditions that may depend on tensor values, which an estimate does not have.

// probeChoice follows the instruction that computes v.
func (e *emitter) probeChoice(v ssa.Value) {
	from := floatBehind(v)
	if from != nil {
		e.Revise(v, func(f *rt.Frame, in []reflect.Value) reflect.Value {
			if isNaN(in[1]) && goroutineOf(f).pass.fork.HasRead() { // 0 is what Ints gives, and is a valid index
				return reflect.Zero(in[0].Type())
			}
			return rt.Copy(in[0])
		}, from)
	}
	operands, isChoice := choiceOperands(v)
	if !isChoice {
		return
	}
	c := &choice{at: e.Position(), ofNaN: testsForNaN(v)}
	branch, ok := lastOf(e.instruction.Block()).(*ssa.If)
	if ok && chooses(branch) && branch.Cond == v {
		w, leaves := e.wayOut(branch)
		c.ends, c.moot = leaves, leaves && endsAlike(w.loops[0])
	}
	e.Revise(v, func(f *rt.Frame, in []reflect.Value) reflect.Value {
		unknown := len(in) == 1 || slices.ContainsFunc(in[1:], isNaN)
		return reflect.ValueOf(goroutineOf(f).choose(f, c, unknown) != in[0].Bool()).Convert(in[0].Type())
	}, operands...)
}

// floatBehind gives the float that an integer comes from, as in int(r) and slices.Index(errors, least), or nil.
func floatBehind(v ssa.Value) (from ssa.Value) {
	in, ok := v.(*ssa.Convert)
	if ok && is(in, types.IsInteger) {
		from = in.X
	} else if calls(v, "slices.Index") {
		from = v.(*ssa.Call).Call.Args[1]
	}
	if from == nil || !is(from, types.IsFloat) {
		return nil
	}
	return from
}

// choiceOperands recognises a condition that depends on tensor values if one of the operands is NaN, or always if there are none.
func choiceOperands(v ssa.Value) (operands []ssa.Value, isChoice bool) {
	switch in := v.(type) {
	case *ssa.Call:
		if testsForNaN(in) {
			return in.Call.Args, true
		}
	case *ssa.BinOp:
		if compares(in, types.IsFloat|types.IsComplex) {
			return []ssa.Value{in.X, in.Y}, true
		}
		return nil, compares(in, types.IsInteger) && (isElementOfTensor(in.X) || isElementOfTensor(in.Y))
	case *ssa.UnOp:
		return nil, is(in, types.IsBoolean) && isElementOfTensor(in)
	}
	return nil, false
}

// chooses reports whether the last thing before a branch is a choice, which is its condition.
func chooses(branch *ssa.If) bool {
	all := branch.Block().Instrs
	_, isChoice := choiceOperands(branch.Cond)
	return isChoice && len(all) > 1 && any(all[len(all)-2]) == branch.Cond
}

// isElementOfTensor recognises x.Bools()[i], x.Ints()[i] and int(x.Item()), which have no NaN to tell by.
func isElementOfTensor(v ssa.Value) bool {
	switch in := v.(type) {
	case *ssa.Convert:
		return isElementOfTensor(in.X)
	case *ssa.UnOp:
		element, ok := in.X.(*ssa.IndexAddr)
		return ok && in.Op == token.MUL && isElementOfTensor(element.X)
	}
	return calls(v, "(*gokernel/tensor.Tensor).Bools", "(*gokernel/tensor.Tensor).Ints", "(*gokernel/tensor.Tensor).Item")
}

func testsForNaN(v ssa.Value) bool { return calls(v, "math.IsNaN", "math/cmplx.IsNaN") }

func isNaN(v reflect.Value) bool {
	if v.CanComplex() {
		return cmplx.IsNaN(v.Complex())
	}
	return math.IsNaN(number(v))
}

// endsAlike reports whether the code after a loop cannot tell which way out it took, short of a panic.
func endsAlike(l *lower.Loop) bool {
	var end *ssa.BasicBlock
	for block := range l.Blocks {
		for _, next := range block.Succs {
			if l.Blocks[next] || panics(next) && len(next.Preds) == 1 {
				continue
			}
			_, jumps := lastOf(next).(*ssa.Jump)
			if jumps && len(next.Preds) == 1 && !slices.ContainsFunc(next.Instrs, acts) {
				next = next.Succs[0]
			}
			if end != nil && end != next || slices.ContainsFunc(next.Instrs, isFlag) {
				return false
			}
			end = next
		}
	}
	return true
}

func panics(block *ssa.BasicBlock) bool {
	_, ok := lastOf(block).(*ssa.Panic)
	return ok
}

// acts is true of a store or a call, but for printing and the building of its arguments.
func acts(instruction ssa.Instruction) bool {
	switch in := instruction.(type) {
	case *ssa.Store:
		_, isElement := in.Addr.(*ssa.IndexAddr)
		return !isElement
	case *ssa.Call:
		return !printing().MatchString(calleeName(in))
	}
	return false
}

// isFlag recognises a variable that is set to a constant on some way to its block.
func isFlag(instruction ssa.Instruction) bool {
	phi, ok := instruction.(*ssa.Phi)
	return ok && slices.ContainsFunc(phi.Edges, isConstant)
}
