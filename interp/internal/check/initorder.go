package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// inInitOrder sorts the statements of a cell that holds only declarations as Go initialises a package:
// each variable after those that it depends on, also through functions and methods. Any other cell
// runs from top to bottom.
func (c *checker) inInitOrder(statements []ast.Stmt) []ast.Stmt {
	var specs []*ast.ValueSpec
	for _, statement := range statements {
		decl, ok := statement.(*ast.DeclStmt)
		if !ok {
			return statements
		}
		specs = append(specs, decl.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec))
	}
	if len(specs) == 0 {
		return nil
	}
	info, valid := c.checkAsPackage(specs)
	if valid { // which var a, b = b, a is not, and there both are the earlier cell's
		specs = oneValueEach(specs)
	}
	needs := map[*ast.ValueSpec]map[types.Object]bool{}
	for _, spec := range specs {
		needs[spec] = map[types.Object]bool{}
		c.addDependencies(spec, info, needs[spec])
	}
	waits := func(spec *ast.ValueSpec, others []*ast.ValueSpec) bool {
		return slices.ContainsFunc(others, func(other *ast.ValueSpec) bool {
			return other != spec && slices.ContainsFunc(other.Names, func(name *ast.Ident) bool { return needs[spec][info.Defs[name]] })
		})
	}
	var zeroed, assigned []ast.Stmt
	for waiting := slices.Clone(specs); len(waiting) > 0; {
		next := max(slices.IndexFunc(waiting, func(spec *ast.ValueSpec) bool { return !waits(spec, waiting) }), 0) // none, in a cycle
		// Zeroing comes first, or it would undo what a call through an interface has stored.
		if spec := waiting[next]; len(spec.Values) == 0 && !waits(spec, specs) {
			zeroed = append(zeroed, &ast.DeclStmt{Decl: varDecl(spec)})
		} else {
			assigned = append(assigned, &ast.DeclStmt{Decl: varDecl(spec)})
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
	return append(zeroed, assigned...)
}

// checkAsPackage finds out what each name in the cell would refer to if its variables were a package's.
// The errors are left for the later rounds to report.
func (c *checker) checkAsPackage(specs []*ast.ValueSpec) (info *types.Info, valid bool) {
	var decls []ast.Decl
	hidden := map[string]bool{}
	for _, spec := range specs {
		decls = append(decls, varDecl(spec))
		for _, name := range spec.Names {
			hidden[name.Name] = true
		}
	}
	for _, f := range c.Functions {
		decls = append(decls, f.Decl)
	}
	info, valid = newInfo(), true
	c.forgive = func(types.Error) bool { valid = false; return true }
	c.round(info, decls, hidden)
	c.forgive = nil
	return info, valid
}

func varDecl(spec *ast.ValueSpec) *ast.GenDecl {
	return &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}
}

// oneValueEach takes var a, b = x, y apart, since each has its own place in the order.
func oneValueEach(specs []*ast.ValueSpec) (single []*ast.ValueSpec) {
	for _, spec := range specs {
		if len(spec.Values) != len(spec.Names) {
			single = append(single, spec)
			continue
		}
		for i := range spec.Names {
			single = append(single, &ast.ValueSpec{Names: spec.Names[i : i+1], Type: spec.Type, Values: spec.Values[i : i+1]})
		}
	}
	return single
}

func (c *checker) addDependencies(root ast.Node, info *types.Info, needs map[types.Object]bool) {
	for node := range ast.Preorder(root) {
		name, _ := node.(*ast.Ident)
		object := info.Uses[name]
		if function, ok := object.(*types.Func); ok {
			object = function.Origin()
		}
		if object == nil || needs[object] {
			continue
		}
		needs[object] = true
		if i := slices.IndexFunc(c.Functions, func(f Function) bool { return f.Object == object }); i >= 0 {
			c.addDependencies(c.Functions[i].Decl.Body, info, needs)
		}
	}
}
