package check

import (
	"go/ast"
	"go/token"
	"go/types"
)

// hoist turns the variables that top-level statements declare into notebook variables. Each statement
// still declares a local, which is copied out after it; every later use is of the notebook's variable.
// So a statement that does not finish assigns nothing.
func (c *checker) hoist() {
	scope, list := c.Info.Scopes[c.Body.Type], c.Body.Body.List
	globals := map[types.Object]*types.Var{}
	var locals [][]*types.Var
	for i := 0; i < len(list); i += 2 { // each statement is followed by its call of Done
		var declared, own []*types.Var
		for node := range ast.Preorder(list[i]) {
			name, _ := node.(*ast.Ident)
			if local, ok := c.Info.Defs[name].(*types.Var); ok && local.Parent() == scope && local.Name() != "_" {
				if c.declaresAlready(local.Name()) {
					c.reject(name.Pos(), "%s redeclared in this cell", local.Name())
				}
				global := c.notebook.variable(local.Name(), local.Type())
				globals[local], c.hoisted[local.Name()] = global, global
				declared, own = append(declared, global), append(own, local)
			}
		}
		c.Declared, locals = append(c.Declared, declared), append(locals, own)
	}
	for name, object := range c.Info.Uses {
		if global := globals[object]; global != nil {
			c.Info.Uses[name] = global
		}
	}
	c.rejectRepeatedDeclarations(globals)
	c.Body.Body.List = nil
	for i, own := range locals {
		statement, done := list[2*i], list[2*i+1]
		c.Body.Body.List = append(c.Body.Body.List, statement)
		for _, local := range own {
			c.noteClosures(globals[local], statement)
			c.Body.Body.List = append(c.Body.Body.List, &ast.AssignStmt{
				Lhs: []ast.Expr{c.reference(globals[local], local.Pos())}, Tok: token.ASSIGN, TokPos: local.Pos(),
				Rhs: []ast.Expr{c.reference(local, local.Pos())},
			})
		}
		c.Body.Body.List = append(c.Body.Body.List, done)
	}
}

// rejectRepeatedDeclarations refuses a goto back over a hoisted declaration. Go makes a new variable
// each time, which a closure or pointer can tell apart, and the notebook has only one.
func (c *checker) rejectRepeatedDeclarations(globals map[types.Object]*types.Var) {
	var declared []string
	before := map[types.Object]int{} // how many declarations precede each label
	for node := range ast.Preorder(c.Body.Body) {
		switch node := node.(type) {
		case *ast.Ident:
			if globals[c.Info.Defs[node]] != nil {
				declared = append(declared, node.Name)
			}
		case *ast.LabeledStmt:
			before[c.Info.Defs[node.Label]] = len(declared)
		case *ast.BranchStmt:
			if n, backward := before[c.Info.Uses[node.Label]]; backward && node.Tok == token.GOTO && n < len(declared) {
				c.reject(node.Pos(), "goto %s jumps back over the declaration of %s, which is not supported at the top level of a cell; "+
					"use a for loop, or put the statements in braces", node.Label.Name, declared[n])
			}
		}
	}
}

func (c *checker) noteClosures(variable *types.Var, declaration ast.Stmt) {
	if _, isFunction := variable.Type().Underlying().(*types.Signature); !isFunction {
		return
	}
	for node := range ast.Preorder(declaration) {
		if closure, ok := node.(*ast.FuncLit); ok {
			c.noteUsage(variable, variable.Name(), closure)
		}
	}
}

func (c *checker) reference(v *types.Var, pos token.Pos) *ast.Ident {
	name := &ast.Ident{NamePos: pos, Name: v.Name()}
	c.Info.Uses[name] = v
	return name
}
