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
	needs, done := c.dependencies(specs, info), map[*ast.ValueSpec]bool{}
	isReady := func(spec *ast.ValueSpec) bool {
		return !slices.ContainsFunc(needs[spec], func(other *ast.ValueSpec) bool { return !done[other] })
	}
	var zeroed, assigned []ast.Stmt
	for waiting := slices.Clone(specs); len(waiting) > 0; waiting = waiting[1:] {
		next := max(slices.IndexFunc(waiting, isReady), 0) // none, in a cycle
		spec := waiting[next]
		copy(waiting[1:], waiting[:next])
		done[spec] = true
		// Zeroing comes first, or it would undo what a call through an interface has stored.
		if len(spec.Values) == 0 && len(needs[spec]) == 0 {
			zeroed = append(zeroed, &ast.DeclStmt{Decl: varDecl(spec)})
		} else {
			assigned = append(assigned, &ast.DeclStmt{Decl: varDecl(spec)})
		}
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
	c.trial(info, decls, hidden)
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

// dependencies gives, for each specification, the others whose variables it uses.
func (c *checker) dependencies(specs []*ast.ValueSpec, info *types.Info) map[*ast.ValueSpec][]*ast.ValueSpec {
	declaring, bodies := map[types.Object]*ast.ValueSpec{}, map[types.Object]*ast.BlockStmt{}
	for _, spec := range specs {
		for _, name := range spec.Names {
			declaring[info.Defs[name]] = spec
		}
	}
	for _, f := range c.Functions {
		bodies[f.Object] = f.Decl.Body
	}
	needs := map[*ast.ValueSpec][]*ast.ValueSpec{}
	for _, spec := range specs {
		used := map[types.Object]bool{}
		addUses(spec, info, bodies, used)
		for object := range used {
			if other := declaring[object]; other != nil && other != spec {
				needs[spec] = append(needs[spec], other)
			}
		}
	}
	return needs
}

// addUses adds the objects that root uses, directly or through the functions that have bodies.
func addUses(root ast.Node, info *types.Info, bodies map[types.Object]*ast.BlockStmt, used map[types.Object]bool) {
	for node := range ast.Preorder(root) {
		name, _ := node.(*ast.Ident)
		object := info.Uses[name]
		if function, ok := object.(*types.Func); ok {
			object = function.Origin()
		}
		if object == nil || used[object] {
			continue
		}
		used[object] = true
		if body := bodies[object]; body != nil {
			addUses(body, info, bodies, used)
		}
	}
}
