package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"gokernel/interp/internal/check"
)

// skipConstantRanges rewrites a range over the indices of an array, which Go does not evaluate unless that
// takes a call or a receive, as one over a nil pointer to it. Package ssa would follow p in range *p.
func skipConstantRanges(f check.Function) {
	for node := range ast.Preorder(f.Decl) {
		loop, ok := node.(*ast.RangeStmt)
		if !ok || loop.Value != nil || callsOrReceives(loop.X, f.Info) {
			continue
		}
		if array, ok := f.Info.TypeOf(loop.X).Underlying().(*types.Array); ok {
			none := &ast.Ident{NamePos: loop.X.Pos(), Name: "nil"}
			f.Info.Uses[none], f.Info.Types[none] = types.Universe.Lookup("nil"), types.TypeAndValue{Type: types.NewPointer(array)}
			loop.X = none
		}
	}
}

func callsOrReceives(expression ast.Expr, info *types.Info) bool {
	for node := range ast.Preorder(expression) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if info.Types[node].Value == nil && !info.Types[node.Fun].IsType() {
				return true
			}
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return true
			}
		}
	}
	return false
}

// announceDefers starts a function with an idle defer statement if it has a real one in a range over a function.
// Package ssa makes that loop's body a closure, and would then leave the function without a step that runs deferred calls.
func announceDefers(f check.Function) {
	ast.PreorderStack(f.Decl, nil, func(node ast.Node, stack []ast.Node) bool {
		if _, ok := node.(*ast.DeferStmt); !ok {
			return true
		}
		body, inClosure := f.Decl.Body, false
		for _, outer := range stack {
			switch outer := outer.(type) {
			case *ast.FuncLit:
				body, inClosure = outer.Body, false
			case *ast.RangeStmt:
				switch f.Info.TypeOf(outer.X).Underlying().(type) {
				case *types.Signature, *types.Interface: // the latter is a type parameter's
					inClosure = true
				}
			}
		}
		if _, announced := body.List[0].(*ast.DeferStmt); inClosure && !announced {
			idle := &ast.Ident{NamePos: body.Pos(), Name: "print"}
			f.Info.Uses[idle], f.Info.Types[idle] = types.Universe.Lookup("print"), types.TypeAndValue{Type: types.NewSignatureType(nil, nil, nil, nil, nil, false)}
			body.List = append([]ast.Stmt{&ast.DeferStmt{Defer: body.Pos(), Call: &ast.CallExpr{Fun: idle, Lparen: body.Pos(), Rparen: body.Pos()}}}, body.List...)
		}
		return true
	})
}
