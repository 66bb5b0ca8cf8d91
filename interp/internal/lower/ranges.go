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
