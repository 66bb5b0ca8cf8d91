package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The functions that a cell's statements are made to call. The evaluator supplies them.
var (
	// Done is called with its number after each top-level statement.
	Done = newFunction("·done", signatureOf(types.Typ[types.Int], false))
	// Show is called with the values of the last expression.
	Show = newFunction("·show", signatureOf(types.NewSlice(types.NewInterfaceType(nil, nil).Complete()), true))

	intrinsics = map[string]types.Object{Done.Name(): Done, Show.Name(): Show}
)

func signatureOf(parameter types.Type, variadic bool) *types.Signature {
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(token.NoPos, nil, "", parameter)), nil, variadic)
}

// checkStatements is the second round.
func (c *checker) checkStatements() {
	own := c.inInitOrder(separated(c.body.Body.List))
	variables := len(own) // as in a program, init follows the variables and precedes the rest
	if i := slices.IndexFunc(own, func(s ast.Stmt) bool { _, isVar := s.(*ast.DeclStmt); return !isVar }); i >= 0 {
		variables = i
	}
	own = slices.Concat(own[:variables], c.callsOf("init"), own[variables:], c.callsOf("main"))
	result := c.wrapResult(own)
	var repeated *ast.BlockStmt
	if c.Source.RepeatFrom > 0 {
		own, repeated = c.repeated(own)
	}
	statements := slices.Concat(c.initializations(), own)

	c.Body = &ast.FuncDecl{Name: &ast.Ident{NamePos: c.body.Pos(), Name: hiddenName("cell", 0)}, Type: c.body.Type, Body: c.body.Body}
	c.Body.Body.List = nil
	for i, statement := range statements {
		number := &ast.BasicLit{ValuePos: statement.Pos(), Kind: token.INT, Value: strconv.Itoa(i)}
		c.Body.Body.List = append(c.Body.Body.List, statement, &ast.ExprStmt{X: c.call(Done, statement.Pos(), number)})
	}
	c.round(c.Info, []ast.Decl{c.Body}, nil)
	c.forgive = nil
	if len(c.problems) == 0 {
		c.settleResult(result)
		c.hoist()
		if repeated != nil { // before the search for mistakes: its results are dropped on purpose
			c.keepResults(repeated)
		}
	}
}

// separated gives each specification of a var group a statement of its own, and drops empty statements.
func separated(list []ast.Stmt) (statements []ast.Stmt) {
	for _, statement := range list {
		switch statement := statement.(type) {
		case *ast.EmptyStmt:
		case *ast.DeclStmt:
			for _, decl := range oneSpecEach(statement.Decl.(*ast.GenDecl)) {
				statements = append(statements, &ast.DeclStmt{Decl: decl})
			}
		default:
			statements = append(statements, statement)
		}
	}
	return statements
}

// callsOf calls the cell's functions of that name.
func (c *checker) callsOf(name string) (calls []ast.Stmt) {
	for _, f := range c.Functions {
		if f.Name == name {
			c.hoisted[f.Object.Name()] = f.Object
			calls = append(calls, &ast.ExprStmt{X: c.call(f.Object, f.Decl.Name.Pos())})
		}
	}
	return calls
}

func (c *checker) call(function *types.Func, pos token.Pos, args ...ast.Expr) *ast.CallExpr {
	c.mentioned[function.Name()] = true
	return &ast.CallExpr{Fun: &ast.Ident{NamePos: pos, Name: function.Name()}, Lparen: pos, Args: args, Rparen: pos}
}

// subscriptDigits are left out of go/types' messages, even from a string that they quote.
var subscriptDigits = regexp.MustCompile("[₀-₉]")

// wrapResult passes a last expression to Show, before it is known whether that has a value.
func (c *checker) wrapResult(statements []ast.Stmt) *ast.ExprStmt {
	if len(statements) == 0 {
		return nil
	}
	last, ok := statements[len(statements)-1].(*ast.ExprStmt)
	if !ok {
		return nil
	}
	expression := last.X
	last.X = c.call(Show, expression.Pos(), expression)
	c.forgive = func(err types.Error) bool {
		return err.Pos == expression.Pos() && strings.HasPrefix(err.Msg, subscriptDigits.ReplaceAllString(types.ExprString(expression), "")+noValue)
	}
	return last
}

// settleResult unwraps a last expression that has nothing to show.
func (c *checker) settleResult(last *ast.ExprStmt) {
	if last == nil {
		return
	}
	expression := last.X.(*ast.CallExpr).Args[0]
	if c.Info.Types[expression].IsVoid() || c.isPrint(expression) {
		last.X = expression
		return
	}
	t := c.Info.TypeOf(expression)
	if tuple, ok := t.(*types.Tuple); ok {
		t = tuple.At(tuple.Len() - 1).Type()
	}
	c.ResultIsError = isError(t)
}

func (c *checker) isPrint(expression ast.Expr) bool {
	call, ok := ast.Unparen(expression).(*ast.CallExpr)
	if !ok {
		return false
	}
	selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok {
		return false
	}
	function, ok := c.Info.Uses[selector.Sel].(*types.Func)
	return ok && (strings.HasPrefix(function.FullName(), "fmt.Print") || strings.HasPrefix(function.FullName(), "fmt.Fprint"))
}
