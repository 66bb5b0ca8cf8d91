package operators

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/types/typeutil"
)

// effects say how far the moment at which an expression is evaluated can matter.
type effects int

const (
	none     effects = iota // it has no calls, so Go does not say when it reads its variables
	computes                // it has calls, but those change nothing
	changes
)

func (f *finder) effectsOf(e ast.Expr) (most effects) {
	ast.Inspect(e, func(node ast.Node) bool {
		most = max(most, f.ownEffects(node))
		_, isClosure := node.(*ast.FuncLit)
		return most < changes && !isClosure
	})
	return most
}

// ownEffects leaves out those of the node's operands.
func (f *finder) ownEffects(node ast.Node) effects {
	if f.operations[node] != nil {
		return computes
	}
	switch node := node.(type) {
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			return changes
		}
	case *ast.CallExpr:
		if f.valueOf(node.Fun).IsType() || f.valueOf(node).Value != nil {
			return none
		}
		if f.onlyComputes(node) {
			return computes
		}
		return changes
	}
	return none
}

func (f *finder) onlyComputes(call *ast.CallExpr) bool {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && f.tensorAmong(selector.X) != nil {
		result := f.typeOf(call)
		return IsTensor(result) || result != nil && isNumber(result)
	}
	switch callee := typeutil.Callee(f.info, call).(type) {
	case *types.Builtin:
		return slices.Contains([]string{"len", "min", "max", "complex", "real", "imag"}, callee.Name())
	case *types.Func:
		return callee.Pkg() != nil && (callee.Pkg().Path() == "math" || callee.Pkg().Path() == "math/cmplx")
	}
	return false
}

// callsIn lists the outermost parts of an assignment's target that must not be evaluated twice.
func (f *finder) callsIn(target ast.Expr) (calls []span) {
	ast.Inspect(target, func(node ast.Node) bool {
		once := f.ownEffects(node) != none
		switch node := node.(type) {
		case *ast.FuncLit:
			once = true
		case *ast.BinaryExpr: // whose right side may not be evaluated at all
			once = once || (node.Op == token.LAND || node.Op == token.LOR) && f.effectsOf(node) != none
		}
		if once {
			calls = append(calls, spanOf(node))
		}
		return !once
	})
	return calls
}

// unusedNames gives that many names which an assignment does not use.
func unusedNames(assignment ast.Node, count int) (names []string) {
	if count == 0 {
		return nil
	}
	used := map[string]bool{}
	for node := range ast.Preorder(assignment) {
		if name, ok := node.(*ast.Ident); ok {
			used[name.Name] = true
		}
	}
	for i := 1; len(names) < count; i++ {
		if name := "v" + strconv.Itoa(i); !used[name] {
			names = append(names, name)
		}
	}
	return names
}
