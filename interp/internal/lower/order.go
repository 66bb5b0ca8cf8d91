package lower

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// delayLoads reads a statement's variables after its calls. The specification allows either order;
// package ssa goes from left to right, but go run gives total += visit() the total that visit left.
func (f *function) delayLoads() {
	if f.source.Syntax() == nil {
		return
	}
	statements := statementsIn(f.source.Syntax())
	for _, block := range f.source.Blocks {
		s := scheduler{}
		var current ast.Stmt
		for _, instruction := range block.Instrs {
			if pos := instruction.Pos(); pos.IsValid() {
				if statement := innermost(statements, pos); statement != current {
					s.releaseAll()
					current = statement
				}
			}
			s.add(instruction)
		}
		block.Instrs = s.order
	}
}

// A scheduler holds instructions back until something needs them or could be affected by them.
type scheduler struct{ order, delayed []ssa.Instruction }

func (s *scheduler) add(instruction ssa.Instruction) {
	switch value, _ := instruction.(ssa.Value); {
	case isPure(instruction) && len(*value.Referrers()) == 0: // it is there to panic, as the load in &*p is
		s.releaseOperands(instruction)
	case isPure(instruction):
		s.delayed = append(s.delayed, instruction)
		return
	case isCallOrItsSetup(instruction):
		s.releaseOperands(instruction)
	default:
		s.releaseAll()
	}
	s.order = append(s.order, instruction)
}

func (s *scheduler) releaseAll() { s.order, s.delayed = append(s.order, s.delayed...), nil }

func (s *scheduler) releaseOperands(instruction ssa.Instruction) {
	for _, operand := range instruction.Operands(nil) {
		needed, _ := (*operand).(ssa.Instruction)
		if i := slices.Index(s.delayed, needed); i >= 0 {
			s.delayed = slices.Delete(s.delayed, i, i+1)
			s.releaseOperands(needed)
			s.order = append(s.order, needed)
		}
	}
}

func isPure(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.UnOp:
		return instruction.Op != token.ARROW
	case *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Convert, *ssa.ChangeType, *ssa.MakeInterface:
		return true
	case *ssa.Lookup:
		return !instruction.CommaOk
	}
	return false
}

func isCallOrItsSetup(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.Call, *ssa.UnOp, *ssa.Extract, *ssa.Alloc, *ssa.MakeClosure, *ssa.Slice:
		return true
	case *ssa.Store:
		element, ok := instruction.Addr.(*ssa.IndexAddr)
		return ok && isVarargs(element.X)
	}
	return false
}

// statementsIn lists the statements under root, each before those inside it.
func statementsIn(root ast.Node) (statements []ast.Stmt) {
	ast.Inspect(root, func(node ast.Node) bool {
		if statement, ok := node.(ast.Stmt); ok {
			statements = append(statements, statement)
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral || node == root
	})
	return statements
}

func innermost(statements []ast.Stmt, pos token.Pos) ast.Stmt {
	for _, statement := range slices.Backward(statements) {
		if contains(statement, pos) {
			return statement
		}
	}
	return nil
}

func contains(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }
