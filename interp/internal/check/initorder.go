package check

import (
	"go/ast"
	"slices"
)

// inInitOrder sorts the statements of a cell that holds only declarations as Go initialises a package:
// each variable after those that it depends on, also through functions. Types are not known yet,
// so dependencies go by name. Any other cell runs from top to bottom.
func (c *checker) inInitOrder(statements []ast.Stmt) []ast.Stmt {
	declares := map[ast.Stmt][]*ast.Ident{}
	needs := map[ast.Stmt]map[string]bool{}
	for _, statement := range statements {
		decl, ok := statement.(*ast.DeclStmt)
		if !ok {
			return statements
		}
		spec := decl.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
		declares[statement], needs[statement] = spec.Names, map[string]bool{}
		for _, value := range spec.Values {
			c.addDependencies(value, needs[statement])
		}
	}
	var sorted []ast.Stmt
	for waiting := slices.Clone(statements); len(waiting) > 0; {
		next := slices.IndexFunc(waiting, func(statement ast.Stmt) bool {
			return !slices.ContainsFunc(waiting, func(other ast.Stmt) bool {
				return other != statement && slices.ContainsFunc(declares[other], func(name *ast.Ident) bool { return needs[statement][name.Name] })
			})
		})
		next = max(next, 0) // a cycle, which may be only one of names
		sorted, waiting = append(sorted, waiting[next]), slices.Delete(waiting, next, next+1)
	}
	return sorted
}

func (c *checker) addDependencies(node ast.Node, needs map[string]bool) {
	names, _ := identifiers(node)
	for name := range names {
		if needs[name] || name == "_" {
			continue
		}
		needs[name] = true
		for _, function := range c.functions {
			if function.Name.Name == name {
				c.addDependencies(function.Body, needs)
			}
		}
	}
}
