package check

import (
	"go/ast"
	"go/token"
	"slices"
)

// measuredVariables gives declarations for the cell's variables that its types and constants take the
// length of, as in const n = len(table). The first round needs their types before the statements are checked.
func (c *checker) measuredVariables(decls []ast.Decl) (variables []*ast.ValueSpec) {
	wanted := map[string]bool{}
	for _, decl := range decls {
		for node := range ast.Preorder(decl) {
			if call, ok := node.(*ast.CallExpr); ok { // a constant can mention a variable only in a call of len, cap or the like
				addFreeNames(call, wanted)
			}
		}
	}
	for more := len(wanted) > 0; more; {
		more = false
		for _, statement := range separated(c.body.Body.List) {
			spec := asSpec(statement)
			if spec != nil && slices.ContainsFunc(spec.Names, func(name *ast.Ident) bool { return wanted[name.Name] && !declares(variables, name.Name) }) {
				variables, more = append(variables, spec), true
				addFreeNames(spec, wanted)
			}
		}
	}
	return variables
}

func declares(specs []*ast.ValueSpec, name string) bool {
	return slices.ContainsFunc(specs, func(spec *ast.ValueSpec) bool {
		return slices.ContainsFunc(spec.Names, func(declared *ast.Ident) bool { return declared.Name == name })
	})
}

// addFreeNames leaves out the names of fields and methods.
func addFreeNames(root ast.Node, names map[string]bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			names[node.Name] = node.Name != "_"
		case *ast.SelectorExpr:
			addFreeNames(node.X, names)
			return false
		case *ast.Field:
			addFreeNames(node.Type, names)
			return false
		case *ast.CompositeLit: // whose elements say nothing of its type
			if node.Type != nil {
				addFreeNames(node.Type, names)
			}
			return false
		}
		return true
	})
}

// asSpec gives as much of a statement as decides the types of its variables, or nil if it declares none.
func asSpec(statement ast.Stmt) *ast.ValueSpec {
	switch statement := statement.(type) {
	case *ast.DeclStmt:
		spec := *statement.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
		if spec.Type != nil {
			spec.Values = nil
		}
		return &spec
	case *ast.AssignStmt:
		spec := &ast.ValueSpec{Values: statement.Rhs}
		for _, left := range statement.Lhs {
			if name, ok := left.(*ast.Ident); ok {
				spec.Names = append(spec.Names, name)
			}
		}
		if statement.Tok == token.DEFINE {
			return spec
		}
	}
	return nil
}
