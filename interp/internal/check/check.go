package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/operators"
	"gokernel/interp/internal/source"
)

// Cell is a cell that has passed the type checker. It must be either committed or discarded.
type Cell struct {
	Source  *source.Cell
	Fset    *token.FileSet
	Package *types.Package
	Info    *types.Info

	Body      *ast.FuncDecl // the statements
	Functions []Function
	// Declared lists the variables of each statement, by the number that it passes to Done.
	Declared [][]*types.Var
	// ResultIsError says that the last of the values passed to Show has the type error.
	ResultIsError bool
	// Extended lists the types that gained or changed a method.
	Extended []*types.Named
	// Warnings describe code that is legal, but almost surely not what was meant.
	Warnings []string
	// UnreadErrors has the left parentheses of the calls whose error goes to a variable, and is never read from it.
	UnreadErrors map[token.Pos]bool
	// Reloaded lists the packages that replace older versions, once the cell is committed.
	Reloaded []*types.Package
	// Scratch has the variables that hold a timed cell's results, and Batch. They are to be emptied when it ends.
	Scratch []*types.Var
	// Batch is for a func() int that says how often a repeated cell runs next, or 0 to end it.
	Batch *types.Var

	syntax
	operators    operators.Rewriter
	declarations *types.Info // of the first round

	notebook *Notebook
	names    map[string]bool         // every identifier in it
	own      map[string]types.Object // what the cell declares, but for its variables
	defined  map[types.Object]*definition
	undo     []func()
	usages   map[types.Object]usage
	facts    map[types.Object]fact
	resigned []types.Object // the methods whose signatures it changes

	loaded      map[string]*SourcePackage // all that its imports lead to, by path
	initializes map[int]*SourcePackage    // by the number of the statement that completes that
}

// Statements gives the body as a function.
func (c *Cell) Statements() Function { return Function{Decl: c.Body, Source: c.Source, Info: c.Info} }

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
	for _, f := range c.Functions {
		if c.noteUsage(f.Object, f.Name, f.Decl); gotype.Generic(f.Object) {
			c.keep(f)
		}
	}
	for _, variable := range slices.Concat(c.Declared...) {
		delete(c.notebook.usages, variable) // of a closure that it held
	}
	maps.Copy(c.notebook.usages, c.usages)
	for object, f := range c.facts {
		if object != nil && (object.Parent() == nil || object.Parent() == object.Pkg().Scope()) { // not a local
			c.notebook.facts[object] = f
		}
	}
	c.notebook.replaced = append(c.notebook.replaced, c.resigned...)
	return append(superseded, c.replacePackages()...)
}

// Discard takes back the cell's methods, which are all that checking changes.
func (c *Cell) Discard() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.undo, c.Functions = nil, nil
}

// Position locates pos in the cell.
func (c *Cell) Position(pos token.Pos) source.Position { return c.Source.Locate(c.Fset.Position(pos)) }

type checker struct {
	*Cell
	hoisted  map[string]types.Object
	problems []source.Problem
	forgive  func(types.Error) bool
	// brokenImport stands in for the problems, if they come from an error in an imported package's source.
	brokenImport *source.CompileError
}

// Check parses and type-checks a cell. Its error is a *source.CompileError or, after a value from
// interrupts, source.ErrInterrupted.
func (n *Notebook) Check(cell *source.Cell, interrupts <-chan struct{}) (*Cell, error) {
	c := &checker{
		Cell: &Cell{
			Source: cell, Fset: n.fset, Package: n.pkg, Info: newInfo(),
			notebook: n, own: map[string]types.Object{}, defined: map[types.Object]*definition{},
			usages: map[types.Object]usage{}, loaded: map[string]*SourcePackage{}, initializes: map[int]*SourcePackage{},
			facts: map[types.Object]fact{}, UnreadErrors: map[token.Pos]bool{},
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
		{c.resolveImports, source.Unsupported},
		{c.checkDeclarations, source.Type},
		{c.checkStatements, source.Type},
		{c.checkFunctions, source.Type},
	} {
		if source.Interrupted(interrupts) {
			c.Discard()
			return nil, source.ErrInterrupted
		}
		stage.run()
		if len(c.problems) > 0 {
			c.Discard()
			return nil, c.failure(stage.kind)
		}
	}
	c.findMistakes()
	if cell.Timed && c.Batch == nil {
		c.keepResults(nil)
	}
	c.names = c.mentioned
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
func (c *checker) round(info *types.Info, decls []ast.Decl, hidden map[string]bool) {
	file := &ast.File{Name: ast.NewIdent("main"), Decls: decls}
	for _, err := range c.operators.Check(c.Fset, file, info, func() *types.Package { return c.refilled(hidden) }) {
		c.typeError(file, info, err)
	}
}

// trial is a round that takes the cell's variables for a package's. It precedes the second round, where a
// name may mean something else, as in var x = tensor.Full(2 * x). So it leaves the operators as they were.
func (c *checker) trial(info *types.Info, decls []ast.Decl, hidden map[string]bool) {
	c.round(info, decls, hidden)
	c.operators.Undo()
}

// refilled gives the notebook's package a new scope.
func (c *checker) refilled(hidden map[string]bool) *types.Package {
	scope := c.Package.Scope()
	*scope = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "")
	var mentioned []types.Type
	for name := range c.mentioned {
		if object := c.lookup(name); object != nil && !hidden[name] {
			scope.Insert(object)
			mentioned = append(mentioned, object.Type())
		}
	}
	gotype.Renew(mentioned...)
	return c.Package
}

func (c *checker) lookup(name string) types.Object {
	for _, names := range []map[string]types.Object{intrinsics, c.hoisted, c.own, c.notebook.names} {
		if object := names[name]; object != nil {
			return object
		}
	}
	return c.importOnFirstUse(name)
}

func (c *checker) typeError(file *ast.File, info *types.Info, err types.Error) {
	unused := err.Soft && strings.Contains(err.Msg, unusedVariable)
	continuation := strings.HasPrefix(err.Msg, continuationStart)
	if !unused && !continuation && (c.forgive == nil || !c.forgive(err)) && len(c.problems) < mostProblems {
		err = c.operators.Respell(err)
		message := c.withImportChoices(c.withOutdated(withHint(err.Msg), namesAround(file, err.Pos)))
		if message == err.Msg {
			if suggestion := c.suggestion(file, info, err); suggestion != "" {
				message = otherCase().ReplaceAllString(message, "") + suggestion
			}
		}
		c.reject(err.Pos, "%s", message)
	}
}

func (c *checker) reject(pos token.Pos, format string, args ...any) {
	problem := source.Problem{Position: c.Position(pos), Message: fmt.Sprintf(format, args...)}
	if !slices.Contains(c.problems, problem) { // go/types may check an argument twice
		c.problems = append(c.problems, problem)
	}
}

const mostProblems = 10

func (c *checker) failure(kind source.Kind) error {
	if c.brokenImport != nil {
		return c.brokenImport
	}
	return &source.CompileError{Kind: kind, Problems: c.problems[:min(len(c.problems), mostProblems)]}
}
