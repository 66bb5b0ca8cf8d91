package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"gokernel/interp/internal/source"
)

// A fact is what warnings need to know of an object from an earlier cell.
type fact struct {
	pure      bool             // a function does nothing but give its results
	truncated *truncation      // the value of a constant or variable comes of this
	madeWith  []*types.Package // the source packages whose code a variable may have been given
}

func (c *Cell) factOf(object types.Object) fact {
	if f, own := c.facts[object]; own {
		return f
	}
	return c.notebook.facts[object]
}

// findMistakes looks for legal Go that is almost surely not what was meant.
func (c *checker) findMistakes() {
	c.findPureFunctions()
	c.followAssignments()
	c.warnOfDroppedTensors()
	c.warnOfTruncations()
	c.warnOfComparedPointers()
	c.warnOfGroupings()
	c.findUnreadErrors()
}

// roots lists the cell's code: its statements, and then its functions.
func (c *Cell) roots() []*ast.FuncDecl {
	roots := []*ast.FuncDecl{c.Body}
	for _, f := range c.Functions {
		roots = append(roots, f.Decl)
	}
	return roots
}

func (c *Cell) nodes() iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for _, root := range c.roots() {
			for node := range ast.Preorder(root) {
				if !yield(node) {
					return
				}
			}
		}
	}
}

// assignment gives the two sides of an assignment or a declaration.
func assignment(node ast.Node) (targets, values []ast.Expr) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs, node.Rhs
	case *ast.ValueSpec:
		for _, name := range node.Names {
			targets = append(targets, name)
		}
		return targets, node.Values
	}
	return nil, nil
}

// objectOf gives what an identifier stands for, or nil. A top-level declaration stands for the notebook's variable.
func (c *checker) objectOf(e ast.Expr) types.Object {
	name, _ := ast.Unparen(e).(*ast.Ident)
	if name == nil || name.Name == "_" {
		return nil
	}
	if local := c.Info.Defs[name]; local != nil && local.Parent() == c.Info.Scopes[c.Body.Type] && c.hoisted[name.Name] != nil {
		return c.hoisted[name.Name]
	}
	return c.Info.ObjectOf(name)
}

// followAssignments notes what each variable is given.
func (c *checker) followAssignments() {
	seen := map[types.Object]bool{}
	for node := range c.nodes() {
		targets, values := assignment(node)
		if step, ok := node.(*ast.IncDecStmt); ok {
			targets = []ast.Expr{step.X}
		}
		for i, target := range targets {
			object, whole := c.objectOf(baseOf(target)), c.objectOf(target) != nil
			if object == nil || len(values) == 1 && values[0].Pos() == target.Pos() { // which hoist wrote
				continue
			}
			f := c.factOf(object)
			f.truncated = nil
			if whole && !seen[object] && len(values) == len(targets) {
				f.truncated = c.truncationIn(c.Info, values[i])
			}
			given := values
			if len(values) == len(targets) {
				given = values[i : i+1]
			}
			made := c.packagesIn(given)
			if !whole {
				made = slices.Concat(f.madeWith, made)
			}
			f.madeWith = distinct(made)
			c.facts[object], seen[object] = f, true
		}
	}
}

func distinct[T comparable](all []T) (kept []T) {
	for _, item := range all {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// baseOf gives the s of s.list[i].
func baseOf(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return baseOf(e.X)
	case *ast.IndexExpr:
		return baseOf(e.X)
	case *ast.StarExpr:
		return baseOf(e.X)
	}
	return e
}

// callee gives the declared function or method that is called, or nil.
func (c *Cell) callee(call *ast.CallExpr) *types.Func {
	if function, ok := typeutil.Callee(c.Info, call).(*types.Func); ok && function.Pkg() != nil {
		return function.Origin()
	}
	return nil
}

// Line locates pos in the cell, without a column.
func (c *Cell) Line(pos token.Pos) source.Position {
	at := c.Position(pos)
	at.Column = 0
	return at
}

func typesIn(tuple *types.Tuple) (all []types.Type) {
	for variable := range tuple.Variables() {
		all = append(all, variable.Type())
	}
	return all
}
