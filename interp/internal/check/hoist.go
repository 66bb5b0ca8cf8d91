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
