package operators

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
)

// hiddenImport is the name by which method forms know package tensor. No cell can spell it, or shadow it.
const hiddenImport = "·tensor"

// rewrite replaces the operations in a file, and lists them with the inner ones first.
func (f *finder) rewrite(file *ast.File) (done []*operation) {
	current := func(e ast.Expr) ast.Expr {
		if o := f.operations[e]; o != nil {
			return o.replacement
		}
		return e
	}
	astutil.Apply(file, nil, func(c *astutil.Cursor) bool {
		o := f.operations[c.Node()]
		if o == nil {
			return true
		}
		call := methodCall{o, current(o.x), current(o.y)}
		if o.assigns() {
			c.Replace(call.statement())
		} else {
			o.replacement = call.expression()
			c.Replace(o.replacement)
		}
		done = append(done, o)
		return true
	})
	return done
}

// A methodCall is an operation whose operands have been rewritten.
type methodCall struct {
	*operation
	x, y ast.Expr
}

// statement gives x = x.Add(y), after declarations of the results of the calls in x.
func (o methodCall) statement() ast.Stmt {
	var list []ast.Stmt
	o.x = astutil.Apply(o.x, func(c *astutil.Cursor) bool {
		call, ok := c.Node().(ast.Expr)
		if !ok {
			return true
		}
		i := slices.Index(o.calls, spanOf(call))
		if i >= 0 {
			list = append(list, &ast.AssignStmt{Lhs: []ast.Expr{o.name(o.names[i])}, TokPos: o.at, Tok: token.DEFINE, Rhs: []ast.Expr{call}})
			c.Replace(spanOf(call).around(o.name(o.names[i])))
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
	switch {
	case o.y == nil:
		return o.around(o.call(o.member(o.x, o.method)))
	case o.form == onRight:
		return o.around(o.call(o.member(o.y, o.method), o.x))
	case o.form == inOrder:
		return o.around(o.call(o.exchanger(), o.x, o.y))
	case o.form == function:
		return o.around(o.call(o.member(o.name(hiddenImport), o.method), o.x, o.y))
	}
	return o.around(o.call(o.member(o.x, o.method), o.y))
}

// exchanger gives the function literal of the form inOrder.
func (o *operation) exchanger() ast.Expr {
	tensor := func() ast.Expr { return &ast.StarExpr{Star: o.at, X: o.member(o.name(hiddenImport), "Tensor")} }
	result := &ast.ReturnStmt{Return: o.at, Results: []ast.Expr{o.call(o.member(o.name("t"), o.method), o.name("a"))}}
	return &ast.FuncLit{
		Type: &ast.FuncType{
			Func: o.at,
			Params: &ast.FieldList{List: []*ast.Field{
				{Names: []*ast.Ident{o.name("a")}, Type: &ast.InterfaceType{Interface: o.at, Methods: &ast.FieldList{}}},
				{Names: []*ast.Ident{o.name("t")}, Type: tensor()},
			}},
			Results: &ast.FieldList{List: []*ast.Field{{Type: tensor()}}},
		},
		Body: &ast.BlockStmt{Lbrace: o.at, List: []ast.Stmt{result}, Rbrace: o.at},
	}
}

func (o *operation) name(name string) *ast.Ident { return &ast.Ident{NamePos: o.at, Name: name} }

func (o *operation) member(x ast.Expr, name string) ast.Expr {
	return &ast.SelectorExpr{X: x, Sel: o.name(name)}
}

func (o *operation) call(function ast.Expr, args ...ast.Expr) ast.Expr {
	return &ast.CallExpr{Fun: function, Lparen: o.at, Args: args, Rparen: o.at}
}

// around gives e the extent of s, on which scopes, the order of loads and the places of errors depend.
func (s span) around(e ast.Expr) ast.Expr {
	return &ast.ParenExpr{Lparen: s.pos, X: e, Rparen: s.end - 1}
}
