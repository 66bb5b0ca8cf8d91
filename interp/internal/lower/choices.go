package lower

import (
	"go/token"
	"go/types"
	"math"
	"math/cmplx"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// This file finds the conditions that may depend on tensor values, which an estimate does not have.

// probeResult emits, in a twin, what follows an instruction.
func (f *function) probeResult(instruction ssa.Instruction) {
	v, isValue := instruction.(ssa.Value)
	if f.twin == nil || !isValue || f.inScalarLoop() {
		return
	}
	revise := func(operands []ssa.Value, do func(*rt.Frame, []reflect.Value) reflect.Value) {
		f.emitStep(step{result: f.use(v), args: append(f.uses(v), f.uses(operands...)...), do: do})
	}
	if from := floatBehind(v); from != nil {
		revise([]ssa.Value{from}, func(frame *rt.Frame, in []reflect.Value) reflect.Value {
			if isNaN(in[1]) && frame.HasRead() { // as from Ints, and a valid index
				return reflect.Zero(in[0].Type())
			}
			return rt.Copy(in[0])
		})
	}
	operands, isChoice := choiceOperands(v)
	if !isChoice {
		return
	}
	choice := &rt.Choice{At: f.locate(f.pos), OfNaN: testsForNaN(v)}
	if branch, ok := f.block.Instrs[len(f.block.Instrs)-1].(*ssa.If); ok && chooses(branch) && branch.Cond == v {
		if w, leaves := f.wayOut(branch); leaves {
			choice.Ends, choice.Moot = true, w.loops[0].endsAlike()
		}
	}
	revise(operands, func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		unknown := len(in) == 1 || slices.ContainsFunc(in[1:], isNaN)
		return reflect.ValueOf(frame.Choose(choice, unknown) != in[0].Bool()).Convert(in[0].Type())
	})
}

// floatBehind gives the float that an integer comes from, as in int(r) and slices.Index(errors, least), or nil.
func floatBehind(v ssa.Value) (from ssa.Value) {
	if in, ok := v.(*ssa.Convert); ok && is(in, types.IsInteger) {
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

func calls(v ssa.Value, names ...string) bool {
	call, ok := v.(*ssa.Call)
	return ok && calleeOf(call.Common()) != nil && slices.Contains(names, calleeOf(call.Common()).FullName())
}

func isNaN(v reflect.Value) bool {
	if v.CanComplex() {
		return cmplx.IsNaN(v.Complex())
	}
	return math.IsNaN(stride.Number(v))
}

// endsAlike reports whether the code after a loop cannot tell which way out it took, short of a panic.
func (l *loop) endsAlike() bool {
	var end *ssa.BasicBlock
	for block := range l.blocks {
		for _, next := range block.Succs {
			if l.blocks[next] || panics(next) && len(next.Preds) == 1 {
				continue
			}
			if _, jumps := next.Instrs[len(next.Instrs)-1].(*ssa.Jump); jumps && len(next.Preds) == 1 && !slices.ContainsFunc(next.Instrs, acts) {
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
	_, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Panic)
	return ok
}

// acts is true of a store or a call, but for printing and the building of its arguments.
func acts(instruction ssa.Instruction) bool {
	switch in := instruction.(type) {
	case *ssa.Store:
		_, isElement := in.Addr.(*ssa.IndexAddr)
		return !isElement
	case *ssa.Call:
		return calleeOf(in.Common()) == nil || !printing.MatchString(calleeOf(in.Common()).FullName())
	}
	return false
}

// isFlag recognises a variable that is set to a constant on some way to its block.
func isFlag(instruction ssa.Instruction) bool {
	phi, ok := instruction.(*ssa.Phi)
	return ok && slices.ContainsFunc(phi.Edges, func(v ssa.Value) bool {
		_, fixed := v.(*ssa.Const)
		return fixed
	})
}
