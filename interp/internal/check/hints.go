package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

var withoutShow = strings.NewReplacer(inArgumentTo+Show.Name(), "", inCallTo+Show.Name()+", ", "")

// withHint adds the cure to a message about a mistake that people bring from NumPy.
func withHint(message string) string {
	message = withoutShow.Replace(message)
	if strings.Contains(message, "*tensor.Tensor") && (strings.Contains(message, cannotIndex) || strings.Contains(message, cannotSlice)) {
		return message + "; with tensors, write a.Slice(tensor.At(i), tensor.Span(j, k))"
	}
	return message
}

// unpackingHint is for an assignment of one slice or array to several variables, which Python would unpack.
func unpackingHint(file *ast.File, info *types.Info, pos token.Pos) (hint string) {
	ast.Inspect(file, func(node ast.Node) bool {
		var variables int
		var values []ast.Expr
		switch node := node.(type) {
		case *ast.AssignStmt:
			variables, values = len(node.Lhs), node.Rhs
		case *ast.ValueSpec:
			variables, values = len(node.Names), node.Values
		}
		if variables < 2 || len(values) != 1 || pos < node.Pos() || pos > values[0].Pos() || info.TypeOf(values[0]) == nil {
			return true
		}
		elements := make([]string, variables)
		for i := range elements {
			elements[i] = fmt.Sprintf("v[%d]", i)
		}
		cure := ", which Go does not unpack: assign it to one variable v, and then take " + strings.Join(elements, ", ")
		switch info.TypeOf(values[0]).Underlying().(type) {
		case *types.Slice:
			hint = "; that is a slice" + cure
		case *types.Array:
			hint = "; that is an array" + cure
		}
		return true
	})
	return hint
}
