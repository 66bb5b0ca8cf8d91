package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gokernel/interp/internal/source"
)

// Cell is a cell that has passed the type checker. It must be either committed or discarded.
type Cell struct {
	Source  *source.Cell
	Fset    *token.FileSet
	Package *types.Package
	File    *ast.File // plain functions only; a method's receiver is its first parameter
	Info    *types.Info

	Body      *ast.FuncDecl // the statements
	Functions []Function
	// Declared lists the variables of each statement, by the number that it passes to Done.
	Declared [][]*types.Var
	// ResultIsError says that the last of the values passed to Show has the type error.
	ResultIsError bool
	// Extended lists the types that gained or changed a method.
	Extended []*types.Named

	notebook *Notebook
	own      map[string]types.Object // what the cell declares, but for its variables
	defined  map[types.Object]*definition
	undo     []func()
}

// Function is the code of a function or method, and the object that callers know it by.
type Function struct {
	Decl   *ast.FuncDecl
	Object *types.Func
	Name   string // for tracebacks
}

// Commit declares everything but the cell's variables, and returns the objects that lose their names.
func (c *Cell) Commit() (superseded []types.Object) {
	for _, object := range c.own {
		if old := c.notebook.Declare(object); old != nil {
			superseded = append(superseded, old)
		}
		if d := c.defined[object]; d != nil {
			c.notebook.definitions[object] = d
		}
	}
	return superseded
}

// Discard takes back the cell's methods, which are all that checking changes.
func (c *Cell) Discard() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.undo = nil
}

// Position locates pos in the cell.
func (c *Cell) Position(pos token.Pos) source.Position { return c.locate(c.Fset.Position(pos)) }

// locate keeps a position that points into the wrapping inside the cell.
func (c *Cell) locate(at token.Position) source.Position {
	if last := strings.Count(strings.TrimRight(c.Source.Text, " \t\r\n"), "\n") + 1; at.Line > last {
		return source.Position{Cell: c.Source, Line: last}
	}
	return source.Position{Cell: c.Source, Line: max(at.Line, 1), Column: at.Column}
}

type checker struct {
	*Cell
	syntax
	hoisted  map[string]types.Object
	problems []source.Problem
	forgive  func(types.Error) bool
}

// Check parses and type-checks a cell. Its error is a *source.CompileError.
func (n *Notebook) Check(cell *source.Cell) (*Cell, error) {
	c := &checker{
		Cell: &Cell{
			Source: cell, Fset: n.fset, Package: n.pkg, Info: newInfo(),
			notebook: n, own: map[string]types.Object{}, defined: map[types.Object]*definition{},
		},
		hoisted: map[string]types.Object{},
	}
	if err := c.parse(); err != nil {
		return nil, err
	}
	for _, stage := range []struct {
		run  func()
		kind source.Kind
	}{
		{c.refuseGenerics, source.Unsupported},
		{c.resolveImports, source.Unsupported},
		{c.checkDeclarations, source.Type},
		{c.checkStatements, source.Type},
		{c.checkFunctions, source.Type},
	} {
		if stage.run(); len(c.problems) > 0 {
			c.Discard()
			return nil, c.failure(stage.kind)
		}
	}
	return c.Cell, nil
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// round type-checks some declarations, in a scope that holds the mentioned names but for those hidden.
func (c *checker) round(info *types.Info, decls []ast.Decl, hidden map[string]bool) *ast.File {
	scope := c.Package.Scope()
	*scope = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "")
	for name := range c.mentioned {
		if object := c.lookup(name); object != nil && !hidden[name] {
			scope.Insert(object)
		}
	}
	file := &ast.File{Name: ast.NewIdent("main"), Decls: decls}
	config := types.Config{Error: func(err error) { c.typeError(err.(types.Error)) }} //nolint:errorlint // always that type, unwrapped
	_ = types.NewChecker(&config, c.Fset, c.Package, info).Files([]*ast.File{file})   // the errors have been passed on
	return file
}

func (c *checker) lookup(name string) types.Object {
	for _, names := range []map[string]types.Object{intrinsics, c.hoisted, c.own, c.notebook.names} {
		if object := names[name]; object != nil {
			return object
		}
	}
	return c.importOnFirstUse(name)
}

func (c *checker) typeError(err types.Error) {
	unused := err.Soft && strings.Contains(err.Msg, "declared and not used")
	continuation := strings.HasPrefix(err.Msg, "\t")
	if !unused && !continuation && (c.forgive == nil || !c.forgive(err)) {
		c.reject(err.Pos, "%s", withHint(err.Msg))
	}
}

func (c *checker) reject(pos token.Pos, format string, args ...any) {
	c.problems = append(c.problems, source.Problem{Position: c.Position(pos), Message: fmt.Sprintf(format, args...)})
}

func (c *checker) failure(kind source.Kind) error {
	const mostShown = 10
	return &source.CompileError{Kind: kind, Problems: c.problems[:min(len(c.problems), mostShown)]}
}

func (c *checker) refuseGenerics() {
	roots := []ast.Node{c.body}
	for _, decl := range c.definitions {
		roots = append(roots, decl)
	}
	for _, decl := range c.functions {
		roots = append(roots, decl)
	}
	for _, root := range roots {
		for node := range ast.Preorder(root) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.TypeParams != nil {
				c.reject(spec.Pos(), "generic types are not supported in cells")
			}
			if signature, ok := node.(*ast.FuncType); ok && signature.TypeParams != nil {
				c.reject(signature.Pos(), "generic functions are not supported in cells")
			}
		}
	}
}
