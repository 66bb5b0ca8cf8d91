package operators

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// A typer supplies the types that a failed check has left unknown. It knows only the rule for operators
// on tensors. About any other node it asks go/types, with stand-ins for the node's operands.
type typer struct {
	path    string // of the package, which decides the fields that can be seen
	info    *types.Info
	sources map[types.Object]initialValue
	known   map[ast.Expr]types.TypeAndValue
}

// An initialValue is what gives a variable its type: one of the results of an expression.
type initialValue struct {
	expression ast.Expr
	result     int
}

func newTyper(path string, info *types.Info, files []*ast.File) *typer {
	t := &typer{path: path, info: info, sources: map[types.Object]initialValue{}, known: map[ast.Expr]types.TypeAndValue{}}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.AssignStmt:
				for i, target := range node.Lhs {
					if name, ok := target.(*ast.Ident); ok {
						t.noteSource(name, i, node.Rhs)
					}
				}
			case *ast.ValueSpec:
				for i, name := range node.Names {
					t.noteSource(name, i, node.Values)
				}
			}
		}
	}
	return t
}

func (t *typer) noteSource(name *ast.Ident, i int, values []ast.Expr) {
	variable, ok := t.info.Defs[name].(*types.Var)
	switch {
	case !ok || isValid(variable.Type()):
	case len(values) == 1:
		t.sources[variable] = initialValue{values[0], i}
	case i < len(values):
		t.sources[variable] = initialValue{values[i], 0}
	}
}

// typeOf gives nil for an expression that is wrong in another way. It also does for what depends on a
// variable of a range clause or a type switch over an operation's result, which the next check will know.
func (t *typer) typeOf(e ast.Expr) types.Type { return t.valueOf(e).Type }

func (t *typer) valueOf(e ast.Expr) types.TypeAndValue {
	if recorded := t.info.Types[e]; isValid(recorded.Type) {
		return recorded
	}
	if _, seen := t.known[e]; !seen {
		t.known[e] = types.TypeAndValue{} // which ends a cycle of declarations
		t.known[e] = t.infer(e)
	}
	return t.known[e]
}

func (t *typer) infer(e ast.Expr) types.TypeAndValue {
	if inner := ast.Unparen(e); inner != e {
		return t.valueOf(inner)
	}
	if result := t.resultOf(e); result != nil {
		return types.TypeAndValue{Type: result}
	}
	q := question{typer: t, pkg: types.NewPackage(t.path, "")}
	asked := q.about(e)
	answer := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	if asked == nil || q.unanswerable || types.CheckExpr(token.NewFileSet(), q.pkg, token.NoPos, asked, answer) != nil {
		return types.TypeAndValue{}
	}
	return answer.Types[asked]
}

// resultOf gives the type of an operator on tensors, and nil for any other expression.
func (t *typer) resultOf(e ast.Expr) types.Type {
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if unaryMethods[e.Op] != "" {
			return t.tensorAmong(e.X)
		}
	case *ast.BinaryExpr:
		if binaryMethods[e.Op].name != "" {
			return t.tensorAmong(e.X, e.Y)
		}
	}
	return nil
}

// tensorAmong gives the type of the first operand that is a tensor, or nil.
func (t *typer) tensorAmong(operands ...ast.Expr) types.Type {
	for _, operand := range operands {
		if value := t.valueOf(operand); IsTensor(value.Type) && !value.IsType() {
			return types.Unalias(value.Type)
		}
	}
	return nil
}

func (t *typer) typeOfVariable(variable types.Object) types.Type {
	source, ok := t.sources[variable]
	if !ok {
		return nil
	}
	switch given := t.typeOf(source.expression).(type) {
	case nil:
	case *types.Tuple:
		if source.result < given.Len() {
			return given.At(source.result).Type()
		}
	default:
		if source.result > 0 { // the ok of v, ok := m[key]
			return types.Typ[types.Bool]
		}
		return types.Default(given)
	}
	return nil
}

// A question is one node, and a package that declares the stand-ins for its operands.
type question struct {
	*typer
	pkg          *types.Package
	unanswerable bool // an operand has no type
}

// about copies a node. It gives nil for the kinds whose types do not follow from their operands.
func (q *question) about(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.Ident:
		if t := q.typeOfVariable(q.info.Uses[e]); t != nil {
			return q.declare(types.NewVar(token.NoPos, q.pkg, q.newName(), t))
		}
	case *ast.SelectorExpr:
		return &ast.SelectorExpr{X: q.standIn(e.X), Sel: e.Sel}
	case *ast.CallExpr:
		return &ast.CallExpr{Fun: q.standIn(e.Fun), Args: q.standIns(e.Args), Ellipsis: e.Ellipsis}
	case *ast.IndexExpr:
		return &ast.IndexExpr{X: q.standIn(e.X), Index: q.standIn(e.Index)}
	case *ast.IndexListExpr:
		return &ast.IndexListExpr{X: q.standIn(e.X), Indices: q.standIns(e.Indices)}
	case *ast.SliceExpr:
		return &ast.SliceExpr{X: q.standIn(e.X)}
	case *ast.StarExpr:
		return &ast.StarExpr{X: q.standIn(e.X)}
	case *ast.UnaryExpr:
		return &ast.UnaryExpr{Op: e.Op, X: q.standIn(e.X)}
	case *ast.BinaryExpr:
		return &ast.BinaryExpr{X: q.standIn(e.X), Op: e.Op, Y: q.standIn(e.Y)}
	}
	return nil
}

func (q *question) standIns(operands []ast.Expr) (all []ast.Expr) {
	for _, operand := range operands {
		all = append(all, q.standIn(operand))
	}
	return all
}

// standIn gives the simplest expression that go/types treats as it would e.
func (q *question) standIn(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if name, ok := e.(*ast.Ident); ok && q.info.Uses[name] != nil && q.info.Uses[name].Parent() == types.Universe {
		return name
	}
	if q.isInstantiation(e) { // which may be partial, and then has no type of its own
		return q.about(e)
	}
	value := q.valueOf(e)
	signature, _ := value.Type.(*types.Signature)
	results, isTuple := value.Type.(*types.Tuple)
	switch name := q.newName(); {
	case value.Type == nil:
		q.unanswerable = true
		return e
	case value.IsType():
		return q.declare(types.NewTypeName(token.NoPos, q.pkg, name, value.Type))
	case value.Value != nil:
		return q.declare(types.NewConst(token.NoPos, q.pkg, name, value.Type, value.Value))
	case signature != nil:
		return q.declare(types.NewFunc(token.NoPos, q.pkg, name, signature))
	case value.Addressable():
		return q.declare(types.NewVar(token.NoPos, q.pkg, name, value.Type))
	case !isTuple:
		results = types.NewTuple(types.NewParam(token.NoPos, q.pkg, "", types.Default(value.Type)))
	}
	giving := types.NewSignatureType(nil, nil, nil, nil, results, false)
	return &ast.CallExpr{Fun: q.declare(types.NewFunc(token.NoPos, q.pkg, q.newName(), giving))}
}

// isInstantiation recognises f[T] for a generic function f.
func (q *question) isInstantiation(e ast.Expr) bool {
	var function ast.Expr
	switch e := e.(type) {
	case *ast.IndexExpr:
		function = e.X
	case *ast.IndexListExpr:
		function = e.X
	}
	signature, ok := q.info.Types[function].Type.(*types.Signature)
	return ok && signature.TypeParams().Len() > 0
}

func (q *question) newName() string { return "·" + strconv.Itoa(q.pkg.Scope().Len()) }

func (q *question) declare(object types.Object) *ast.Ident {
	q.pkg.Scope().Insert(object)
	return ast.NewIdent(object.Name())
}
