package operators

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"
)

// A span is a piece of the source.
type span struct{ pos, end token.Pos }

func spanOf(node ast.Node) span { return span{node.Pos(), node.End()} }

// An operation is one use of an operator on a tensor.
type operation struct {
	span
	node     ast.Node // an expression, or an assignment such as x += y or x++
	at       token.Pos
	operator token.Token // as it was typed
	x, y     ast.Expr    // y is nil for a unary operator
	method   string
	form     form
	// calls are those in an assignment's target. They are made once, before the assignment.
	calls    []span
	names    []string // of the variables that hold their results
	inHeader bool     // of an if, a for or a switch, where an assignment cannot become a block

	parenthesized span     // with the user's parentheses, if it has any
	replacement   ast.Expr // of an expression, once it has been rewritten
}

func (o *operation) assigns() bool { return binaryOf(o.operator) != token.ILLEGAL }

// A form is the shape of an operation's call in plain Go.
type form int

const (
	onLeft   form = iota // x.Add(y), and x.Neg()
	onRight              // y.Mul(x), where x is a number and the order of evaluation cannot be seen
	inOrder              // func(a any, t *tensor.Tensor) *tensor.Tensor { return t.Mul(a) }(x, y), where it can
	function             // tensor.Sub(x, y)
)

// A Note is an error or a warning about the operator at Pos.
type Note struct {
	Pos     token.Pos
	Message string
}

// A finder lists what the operators on tensors in some files mean. It changes nothing.
type finder struct {
	*typer
	operations map[ast.Node]*operation
	mistakes   map[ast.Node]Note
	warnings   []Note
	tensor     *types.Package
}

func find(path string, info *types.Info, files []*ast.File) *finder {
	f := &finder{typer: newTyper(path, info, files), operations: map[ast.Node]*operation{}, mistakes: map[ast.Node]Note{}}
	for _, file := range files {
		astutil.Apply(file, nil, f.visit)
	}
	return f
}

func (f *finder) visit(c *astutil.Cursor) bool {
	switch node := c.Node().(type) {
	case *ast.BinaryExpr:
		f.binary(&operation{node: node, at: node.OpPos, operator: node.Op, x: node.X, y: node.Y}, node.Op)
	case *ast.UnaryExpr:
		f.unary(node)
	case *ast.AssignStmt:
		if binaryOf(node.Tok) != token.ILLEGAL && len(node.Lhs) == 1 && len(node.Rhs) == 1 {
			f.assignment(&operation{node: node, at: node.TokPos, operator: node.Tok, x: node.Lhs[0], y: node.Rhs[0]}, c)
		}
	case *ast.IncDecStmt:
		one := &ast.BasicLit{ValuePos: node.TokPos, Kind: token.INT, Value: "1"}
		f.known[one] = types.TypeAndValue{Type: types.Typ[types.UntypedInt]}
		f.assignment(&operation{node: node, at: node.TokPos, operator: node.Tok, x: node.X, y: one}, c)
	case *ast.ParenExpr:
		if o := f.operations[ast.Unparen(node)]; o != nil {
			o.parenthesized = spanOf(node)
		}
	case *ast.ExprStmt:
		if o := f.operations[ast.Unparen(node.X)]; o != nil {
			f.reject(o, "the result of %s is not used; a tensor never changes, so assign the new one", o.operator)
		}
	case *ast.IfStmt:
		f.condition(node.Cond)
	case *ast.ForStmt:
		f.condition(node.Cond)
	case *ast.SwitchStmt:
		for _, clause := range node.Body.List {
			for _, value := range clause.(*ast.CaseClause).List {
				if node.Tag == nil {
					f.condition(value)
				}
			}
		}
	}
	return true
}

func (f *finder) unary(e *ast.UnaryExpr) {
	if e.Op == token.AND || e.Op == token.ARROW || f.tensorAmong(e.X) == nil {
		return
	}
	o := &operation{node: e, at: e.OpPos, operator: e.Op, x: e.X, method: unaryMethods[e.Op]}
	if o.method == "" {
		f.rejectOperator(o, e.Op)
		return
	}
	f.add(o, f.typeOf(e.X))
}

func (f *finder) add(o *operation, tensor types.Type) {
	f.tensor = types.Unalias(types.Unalias(tensor).(*types.Pointer).Elem()).(*types.Named).Obj().Pkg()
	o.span = span{min(o.at, f.spanOf(o.x).pos), f.spanOf(o.x).end}
	if o.y != nil {
		o.end = max(f.spanOf(o.y).end, o.at+token.Pos(len(o.operator.String())))
	}
	f.operations[o.node] = o
}

// spanOf spares a long sum the walk down to its first term.
func (f *finder) spanOf(node ast.Node) span {
	if o := f.operations[node]; o != nil {
		return o.span
	}
	return spanOf(node)
}

func (f *finder) binary(o *operation, operator token.Token) {
	tensor, x, y := f.tensorAmong(o.x, o.y), f.typeOf(o.x), f.typeOf(o.y)
	if tensor == nil || x == nil || y == nil { // go/types says what is wrong with an operand
		return
	}
	other := y
	if !IsTensor(x) {
		other = x
	}
	switch m := binaryMethods[operator]; {
	case (operator == token.EQL || operator == token.NEQ) && !isNumber(other): // pointers are compared
	case m.name == "":
		f.rejectOperator(o, operator)
	case !IsTensor(other) && m.masks:
		f.reject(o, "operator %s needs two masks, not %s; it binds more tightly than a comparison, so write (x > 0) %s (y > 0)",
			o.operator, describe(other), operator)
	case !IsTensor(other) && !isNumber(other):
		f.reject(o, "operator %s needs a tensor or a number beside a tensor, not %s", o.operator, describe(other))
	default:
		o.method, o.form = f.callFor(o, m)
		f.add(o, tensor)
		if isComparison(operator) {
			f.warnOfGrouping(o)
		}
	}
}

func (f *finder) callFor(o *operation, m method) (string, form) {
	if IsTensor(f.typeOf(o.x)) {
		return m.name, onLeft
	}
	if m.mirror == "" {
		return m.name, function
	}
	// Go orders only calls and receives. A tensor's methods read its variable before a later call could assign it.
	left := f.effectsOf(o.x)
	if left == none {
		return m.mirror, onRight
	}
	if right := f.effectsOf(o.y); right == none || max(left, right) == computes {
		return m.mirror, onRight
	}
	return m.mirror, inOrder
}

func (f *finder) assignment(o *operation, c *astutil.Cursor) {
	f.binary(o, binaryOf(o.operator))
	switch target := f.valueOf(o.x); {
	case f.operations[o.node] == nil:
	case !IsTensor(target.Type):
		f.reject(o, "operator %s gives a tensor, which %s cannot hold; take the tensor's one element with Item()", o.operator, describe(target.Type))
	case !target.Assignable():
		f.reject(o, "cannot assign to the left side of %s, which is neither addressable nor an element of a map", o.operator)
	default:
		o.calls, o.inHeader = f.callsIn(o.x), c.Name() == "Init" || c.Name() == "Post"
		o.names = unusedNames(o.node, len(o.calls))
	}
}

func (f *finder) condition(e ast.Expr) {
	if e == nil || f.tensorAmong(e) == nil {
		return
	}
	o := f.operations[ast.Unparen(e)]
	if o == nil {
		o = &operation{node: e, at: e.Pos()}
	}
	if _, rejected := f.mistakes[ast.Unparen(e)]; !rejected {
		f.reject(o, "this condition is a tensor. %s", conditionCure)
	}
}

// warnOfGrouping finds 0 < x < 1 and x > low & mask, which have a meaning, but not the one that they seem to have.
func (f *finder) warnOfGrouping(o *operation) {
	for _, operand := range []ast.Expr{o.x, o.y} {
		inner, ok := operand.(*ast.BinaryExpr)
		if ok && f.operations[inner] != nil && (isComparison(inner.Op) || binaryMethods[inner.Op].masks) {
			f.warnings = append(f.warnings, Note{o.at, fmt.Sprintf("%s compares the mask that %s gives", o.operator, inner.Op)})
			return
		}
	}
}

func (f *finder) rejectOperator(o *operation, operator token.Token) {
	message := fmt.Sprintf("operator %s is not defined on tensors", o.operator)
	if operator == token.EQL || operator == token.NEQ {
		message = fmt.Sprintf("operator %s does not compare a tensor's elements", o.operator)
	}
	if cure := cures[operator]; cure != "" {
		message += "; " + cure
	}
	f.reject(o, "%s", message)
}

// reject leaves the operator as it is, so that every later check of the same code finds the mistake too.
func (f *finder) reject(o *operation, format string, args ...any) {
	delete(f.operations, o.node)
	f.mistakes[o.node] = Note{o.at, fmt.Sprintf(format, args...)}
}

func describe(t types.Type) string {
	if t == types.Typ[types.UntypedNil] {
		return "nil"
	}
	return "a value of type " + types.TypeString(types.Default(t), func(pkg *types.Package) string {
		if pkg.Path() == "main" {
			return ""
		}
		return pkg.Name()
	})
}
