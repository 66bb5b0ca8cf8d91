package check

import (
	"fmt"
	"go/ast"
	"go/token"

	"gokernel/interp/internal/operators"
)

// warnOfComparedPointers finds an == with a tensor that has just been made, whose answer no element decides.
func (c *checker) warnOfComparedPointers() {
	var found []string
	for node := range c.nodes() {
		e, ok := node.(*ast.BinaryExpr)
		if !ok || e.Op != token.EQL && e.Op != token.NEQ {
			continue
		}
		if operators.IsTensor(c.Info.TypeOf(e.X)) && operators.IsTensor(c.Info.TypeOf(e.Y)) && (c.isFresh(e.X) || c.isFresh(e.Y)) {
			found = append(found, fmt.Sprintf("%s at %v", e.Op, c.Line(e.OpPos)))
		}
	}
	if len(found) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s compares pointers, and one is to a new tensor. To compare elements, write a.Equal(b) or a.NotEqual(b).", some(found)))
	}
}

func (c *checker) isFresh(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok && c.isPure(c.callee(call)) && c.callee(call).Pkg().Path() == operators.TensorPath
}

// warnOfGroupings passes on what the rewriting of operators has noticed.
func (c *checker) warnOfGroupings() {
	var found []string
	for _, note := range c.operators.Warnings {
		found = append(found, fmt.Sprintf("%s at %v", note.Message, c.Line(note.Pos)))
	}
	if len(found) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s. Give each comparison its own parentheses, as in (0 < x) & (x < 1).", some(distinct(found))))
	}
}
