package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/operators"
)

// warnOfDroppedTensors finds the statements that only make a tensor, as if x.Mul(5) changed x.
func (c *checker) warnOfDroppedTensors() {
	var dropped []string
	tried := map[ast.Stmt]bool{}
	for node := range c.nodes() {
		if call, ok := node.(*ast.CallExpr); ok {
			for _, argument := range call.Args {
				tried[onlyStatement(argument)] = true
			}
		}
		statement, ok := node.(*ast.ExprStmt)
		if !ok || tried[statement] {
			continue
		}
		call, ok := ast.Unparen(statement.X).(*ast.CallExpr)
		if !ok {
			continue
		}
		if f := c.callee(call); c.isPure(f) && slices.ContainsFunc(typesIn(f.Signature().Results()), operators.IsTensor) {
			dropped = append(dropped, fmt.Sprintf("%s at %v", f.Name(), c.Line(call.Lparen)))
		}
	}
	if len(dropped) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("unused result of %s. A tensor never changes, so assign the new one.", some(dropped)))
	}
}

// onlyStatement is the body of an argument such as func() { x.Reshape(3) }, which is there to be timed or to fail. Otherwise it is nil.
func onlyStatement(argument ast.Expr) ast.Stmt {
	if f, ok := argument.(*ast.FuncLit); ok && f.Type.Params.NumFields() == 0 && len(f.Body.List) == 1 {
		return f.Body.List[0]
	}
	return nil
}

// some lists the first few items.
func some(items []string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// isPure reports whether a call of f is good for nothing but its results.
func (c *Cell) isPure(f *types.Func) bool {
	if f == nil {
		return false
	}
	switch f.Pkg().Path() {
	case "math", "math/cmplx":
		return true
	case operators.TensorPath: // but for Save, Seed and those that call back
		results := typesIn(f.Signature().Results())
		return len(results) > 0 && !slices.ContainsFunc(results, isError) && !slices.ContainsFunc(typesIn(f.Signature().Params()), isFunction)
	}
	return c.factOf(f).pure
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func (c *checker) findPureFunctions() {
	for _, f := range c.Functions {
		c.facts[f.Object] = fact{}
	}
	for more := true; more; {
		more = false
		for _, f := range c.Functions {
			if !c.isPure(f.Object) && !c.hasEffects(f.Decl) {
				c.facts[f.Object], more = fact{pure: true}, true
			}
		}
	}
}

// hasEffects is false only for code that assigns its own variables, and calls pure functions.
func (c *checker) hasEffects(function *ast.FuncDecl) bool {
	isOutside := func(target ast.Expr) bool {
		if target == nil {
			return false
		}
		_, isName := target.(*ast.Ident)
		object := c.objectOf(target)
		return !isName || object != nil && (!gotype.InNotebook(object) || object.Parent() == object.Pkg().Scope())
	}
	for node := range ast.Preorder(function.Body) {
		effect := false
		switch node := node.(type) {
		case *ast.AssignStmt:
			effect = slices.ContainsFunc(node.Lhs, isOutside)
		case *ast.IncDecStmt:
			effect = isOutside(node.X)
		case *ast.RangeStmt:
			over := c.Info.TypeOf(node.X).Underlying()
			_, receives := over.(*types.Chan)
			effect = receives || isFunction(over) || isOutside(node.Key) || isOutside(node.Value)
		case *ast.UnaryExpr:
			effect = node.Op == token.ARROW
		case *ast.SendStmt, *ast.GoStmt, *ast.SelectStmt:
			effect = true
		case *ast.CallExpr:
			builtin, _ := c.objectOf(node.Fun).(*types.Builtin)
			harmless := builtin != nil && slices.Contains([]string{"len", "min", "max", "complex", "real", "imag"}, builtin.Name())
			effect = !harmless && !c.Info.Types[node.Fun].IsType() && !c.isPure(c.callee(node))
		}
		if effect {
			return true
		}
	}
	return false
}
