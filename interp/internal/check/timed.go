package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// This file prepares a cell for being timed. Tensors are computed only if something holds them, so
// each result that the cell would drop is given to a scratch variable, which has no name in the notebook.

var batchType = types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(types.NewParam(token.NoPos, nil, "", types.Typ[types.Int])), false)

// repeated puts the statements from line RepeatFrom on into a loop, and gives that loop's own block too:
//
//	{
//		setup
//		for left := 0; left == 0; { // or else the statements have left the inner loop
//			if left = Batch(); left == 0 { break }
//			for ; left != 0; left-- { statements }
//		}
//	}
//
// So the cell is compiled once, and its variables are local. Without tensors, the inner loop is as fast as any.
func (c *checker) repeated(statements []ast.Stmt) (whole []ast.Stmt, body *ast.BlockStmt) {
	var setup []ast.Stmt
	body = &ast.BlockStmt{Lbrace: c.body.Body.Rbrace, Rbrace: c.body.Body.Rbrace}
	for _, statement := range statements {
		if c.Position(statement.Pos()).Line < c.Source.RepeatFrom {
			setup = append(setup, statement)
		} else {
			body.List, body.Lbrace = append(body.List, statement), min(body.Lbrace, statement.Pos())
		}
	}
	c.Batch = c.scratch(batchType)
	c.hoisted[c.Batch.Name()], c.mentioned[c.Batch.Name()] = c.Batch, true

	left := func() ast.Expr { return ast.NewIdent(hiddenName("left", 0)) }
	zero := func() ast.Expr { return &ast.BasicLit{Kind: token.INT, Value: "0"} }
	compared := func(op token.Token) ast.Expr { return &ast.BinaryExpr{X: left(), Op: op, Y: zero()} }
	ask := &ast.IfStmt{
		Init: &ast.AssignStmt{Lhs: []ast.Expr{left()}, Tok: token.ASSIGN, Rhs: []ast.Expr{&ast.CallExpr{Fun: ast.NewIdent(c.Batch.Name())}}},
		Cond: compared(token.EQL),
		Body: &ast.BlockStmt{List: []ast.Stmt{&ast.BranchStmt{Tok: token.BREAK}}},
	}
	inner := &ast.ForStmt{For: body.Lbrace, Cond: compared(token.NEQ), Post: &ast.IncDecStmt{X: left(), Tok: token.DEC}, Body: body}
	loop := &ast.ForStmt{
		For:  body.Lbrace,
		Init: &ast.AssignStmt{Lhs: []ast.Expr{left()}, Tok: token.DEFINE, Rhs: []ast.Expr{zero()}},
		Cond: compared(token.EQL),
		Body: &ast.BlockStmt{List: []ast.Stmt{ask, inner}, Rbrace: body.Rbrace},
	}
	return []ast.Stmt{&ast.BlockStmt{Lbrace: c.body.Body.Lbrace, List: append(setup, loop), Rbrace: body.Rbrace}}, body
}

func (c *checker) scratch(t types.Type) *types.Var {
	name := hiddenName("scratch", len(c.Scratch))
	variable := alone(func(pkg *types.Package) *types.Var { return types.NewVar(token.NoPos, pkg, name, types.Default(t)) })
	c.Scratch = append(c.Scratch, variable)
	return variable
}

// keepResults follows the second round. The body is that of repeated, or nil.
func (c *checker) keepResults(body *ast.BlockStmt) {
	used := map[types.Object]bool{}
	for _, object := range c.Info.Uses {
		used[object] = true
	}
	if body != nil { // whose variables count as results, as a cell's do
		scope := c.Info.Scopes[body]
		for _, name := range scope.Names() {
			used[scope.Lookup(name)] = true
			body.List = append(body.List, c.keepVariable(scope.Lookup(name))...)
		}
	}
	ast.Inspect(c.Body.Body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			node.List = c.keepIn(node.List, used)
		case *ast.CaseClause:
			node.Body = c.keepIn(node.Body, used)
		case *ast.CommClause:
			node.Body = c.keepIn(node.Body, used)
		case *ast.FuncLit: // which may outlive the scratch variables
			return false
		}
		return true
	})
}

func (c *checker) keepIn(list []ast.Stmt, used map[types.Object]bool) (kept []ast.Stmt) {
	for i, statement := range list {
		var declared []ast.Expr
		var after []ast.Stmt
		switch s := statement.(type) {
		case *ast.ExprStmt:
			show, _ := s.X.(*ast.CallExpr)
			if show == nil || c.objectOf(show.Fun) != Show {
				statement, _ = c.keepValues(s, s.X)
			} else if keep, results := c.keepValues(&ast.EmptyStmt{}, show.Args[0]); c.Batch != nil { // which shows nothing
				statement = keep
			} else if results != nil { // showing a tensor computes only its corners, so the Done that follows comes first too
				statement, show.Args, after = keep, results, []ast.Stmt{list[i+1], s}
			}
		case *ast.AssignStmt:
			for j, t := range c.typesOf(s.Rhs...) {
				if isBlank(s.Lhs[j]) {
					s.Lhs[j] = c.reference(c.scratch(t), s.Lhs[j].Pos())
				}
			}
			declared = s.Lhs
		case *ast.DeclStmt:
			for _, spec := range s.Decl.(*ast.GenDecl).Specs {
				names, _ := assignment(spec)
				declared = append(declared, names...)
			}
		}
		for _, target := range declared {
			if name, ok := target.(*ast.Ident); ok && c.Info.Defs[name] != nil && !used[c.Info.Defs[name]] {
				if isBlank(name) { // which package ssa would not store
					name.Name = hiddenName("blank", 0)
				}
				after = append(after, c.keepVariable(c.Info.Defs[name])...)
			}
		}
		kept = append(append(kept, statement), after...)
	}
	return kept
}

// keepValues assigns the values of a statement's expression. If there are none, it gives the statement as it is.
func (c *checker) keepValues(statement ast.Stmt, expression ast.Expr) (keep ast.Stmt, results []ast.Expr) {
	assign := &ast.AssignStmt{Tok: token.ASSIGN, TokPos: expression.Pos(), Rhs: []ast.Expr{expression}}
	for _, t := range c.typesOf(expression) {
		variable := c.scratch(t)
		assign.Lhs, results = append(assign.Lhs, c.reference(variable, expression.Pos())), append(results, c.reference(variable, expression.Pos()))
	}
	if results == nil {
		return statement, nil
	}
	return assign, results
}

func (c *checker) keepVariable(object types.Object) []ast.Stmt {
	local, ok := object.(*types.Var)
	if !ok {
		return nil
	}
	return []ast.Stmt{&ast.AssignStmt{
		Lhs: []ast.Expr{c.reference(c.scratch(local.Type()), token.NoPos)}, Tok: token.ASSIGN, Rhs: []ast.Expr{c.reference(local, token.NoPos)},
	}}
}

// typesOf lists the types of the expressions' values, unless one is a nil that has no type.
func (c *checker) typesOf(expressions ...ast.Expr) (all []types.Type) {
	for _, expression := range expressions {
		if tuple, ok := c.Info.TypeOf(expression).(*types.Tuple); ok {
			all = append(all, typesIn(tuple)...)
		} else {
			all = append(all, c.Info.TypeOf(expression))
		}
	}
	if slices.Contains(all, types.Type(types.Typ[types.UntypedNil])) {
		return nil
	}
	return all
}

func isBlank(e ast.Expr) bool {
	name, ok := e.(*ast.Ident)
	return ok && name.Name == "_"
}
