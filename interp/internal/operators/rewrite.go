package operators

import (
	"go/ast"
	"go/token"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
)

// rewrite replaces the operations that have been found in a file.
func (r *Rewriter) rewrite(file *ast.File, found map[ast.Node]*operation) {
	current := func(e ast.Expr) ast.Expr {
		if o := found[e]; o != nil {
			return o.replacement
		}
		return e
	}
	astutil.Apply(file, nil, func(c *astutil.Cursor) bool {
		o := found[c.Node()]
		if o == nil {
			return true
		}
		call := methodCall{o, current(o.x), current(o.y)}
		if o.assigns() {
			r.replace(c, r.statement(call))
		} else {
			o.replacement = call.expression()
			r.replace(c, o.replacement)
		}
		r.operations = append(r.operations, o)
		return true
	})
}

func (r *Rewriter) replace(c *astutil.Cursor, node ast.Node) {
	slot, old := reflect.Indirect(reflect.ValueOf(c.Parent())).FieldByName(c.Name()), c.Node()
	if c.Index() >= 0 {
		slot = slot.Index(c.Index())
	}
	r.undo = append(r.undo, func() { slot.Set(reflect.ValueOf(old)) })
	c.Replace(node)
}

// Undo puts the operators back, and makes r the zero value.
func (r *Rewriter) Undo() {
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
	*r = Rewriter{}
}

// A methodCall is an operation whose operands have been rewritten.
type methodCall struct {
	*operation
	x, y ast.Expr
}

// statement gives x = x.Add(y), after declarations of the results of the calls in x.
func (r *Rewriter) statement(o methodCall) ast.Stmt {
	var list []ast.Stmt
	o.x = astutil.Apply(o.x, func(c *astutil.Cursor) bool {
		call, ok := c.Node().(ast.Expr)
		if !ok {
			return true
		}
		i := slices.Index(o.calls, spanOf(call))
		if i >= 0 {
			list = append(list, &ast.AssignStmt{Lhs: []ast.Expr{o.name(o.names[i])}, TokPos: o.at, Tok: token.DEFINE, Rhs: []ast.Expr{call}})
			r.replace(c, spanOf(call).around(o.name(o.names[i])))
		}
		return i < 0
	}, nil).(ast.Expr)
	assignment := &ast.AssignStmt{Lhs: []ast.Expr{o.x}, TokPos: o.at, Tok: token.ASSIGN, Rhs: []ast.Expr{o.expression()}}
	if len(list) == 0 {
		return assignment
	}
	// The parser would take no block in a for statement's header, but go/types and package ssa do.
	return &ast.BlockStmt{Lbrace: o.pos, List: append(list, assignment), Rbrace: o.end - 1}
}

func (o methodCall) expression() ast.Expr {
	call := &ast.CallExpr{Fun: o.name(standInName(o.method, o.form != onLeft)), Lparen: o.at, Args: []ast.Expr{o.x}, Rparen: o.at}
	if o.y != nil {
		call.Args = append(call.Args, o.y)
	}
	if o.form == function {
		call.Fun = &ast.SelectorExpr{X: o.name(hiddenImport), Sel: o.name(o.method)}
	}
	return o.around(call)
}

func (o *operation) name(name string) *ast.Ident { return &ast.Ident{NamePos: o.at, Name: name} }

// around gives e the extent of s, on which scopes, the order of loads and the places of errors depend.
func (s span) around(e ast.Expr) ast.Expr {
	return &ast.ParenExpr{Lparen: s.pos, X: e, Rparen: s.end - 1}
}
