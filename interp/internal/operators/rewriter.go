package operators

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Rewriter rewrites the code of one cell, which may be checked in several parts. The zero value is ready for use.
type Rewriter struct {
	// Warnings are about operations that are grouped otherwise than they seem to be.
	Warnings []Note

	operations []*operation   // the inner ones first
	tensor     *types.Package // nil until there is an operation
	standIns   *types.Scope
	undo       []func()
}

// Check type-checks a file whose operators on tensors it rewrites, and returns the errors that are left.
// Each attempt gets its package from newScope, with a scope that holds none of the file's names. The info
// must have maps for Types, Defs and Uses.
func (r *Rewriter) Check(fset *token.FileSet, file *ast.File, info *types.Info, newScope func() *types.Package) (errors []types.Error) {
	files := []*ast.File{file}
	for {
		pkg := newScope()
		if r.tensor != nil {
			pkg.Scope().Insert(types.NewPkgName(token.NoPos, pkg, hiddenImport, r.tensor))
			for _, name := range r.standIns.Names() {
				pkg.Scope().Insert(r.standIns.Lookup(name))
			}
		}
		errors = nil
		config := types.Config{Error: func(err error) { errors = append(errors, err.(types.Error)) }} //nolint:errorlint // always that type, unwrapped
		_ = types.NewChecker(&config, fset, pkg, info).Files(files)                                   // the errors have been gathered
		if !slices.ContainsFunc(errors, func(err types.Error) bool { return !err.Soft }) {
			return errors
		}
		f := find(pkg.Path(), info, files)
		if len(f.operations) == 0 {
			return withNotes(errors, f.mistakes)
		}
		if r.tensor == nil {
			r.tensor, r.standIns = f.tensor, newStandIns(f.tensor)
		}
		r.rewrite(file, f.operations)
		r.Warnings = append(r.Warnings, f.warnings...)
		for node := range ast.Preorder(file) { // the next check records nothing for what is wrong then
			if e, ok := node.(ast.Expr); ok {
				delete(info.Types, e)
			}
		}
	}
}

// withNotes puts each note in the place of what go/types has said about its node.
func withNotes(errors []types.Error, notes map[ast.Node]Note) []types.Error {
	if len(notes) == 0 {
		return errors
	}
	covered := map[token.Pos]bool{}
	for node, note := range notes {
		covered[note.Pos] = true
		for _, operand := range operandsOf(node) {
			covered[operand.Pos()] = true
		}
	}
	errors = slices.DeleteFunc(errors, func(err types.Error) bool { return covered[err.Pos] })
	for _, note := range notes {
		errors = append(errors, types.Error{Pos: note.Pos, Msg: note.Message})
	}
	slices.SortStableFunc(errors, func(a, b types.Error) int { return cmp.Compare(a.Pos, b.Pos) })
	return errors
}

// operandsOf gives the nodes at which go/types may report an operator's error.
func operandsOf(node ast.Node) []ast.Node {
	switch node := node.(type) {
	case *ast.BinaryExpr:
		return []ast.Node{node.X, node.Y}
	case *ast.UnaryExpr:
		return []ast.Node{node.X}
	case *ast.AssignStmt:
		return []ast.Node{node.Lhs[0], node.Rhs[0]}
	}
	return []ast.Node{node}
}

// Respell gives an error about rewritten code the user's own words. One about an operation's result moves to its operator.
func (r *Rewriter) Respell(err types.Error) types.Error {
	err.Msg = inStandIn.ReplaceAllString(err.Msg, "")
	for _, o := range slices.Backward(r.operations) {
		if o.assigns() || int(o.end-o.pos) > longestQuote || !strings.Contains(err.Msg, hidden) {
			continue
		}
		written := types.ExprString(o.replacement)
		if !strings.Contains(err.Msg, written) {
			continue
		}
		err.Msg = strings.ReplaceAll(err.Msg, written, types.ExprString(o.node.(ast.Expr)))
		if err.Pos != o.pos {
			continue
		}
		if err.Pos = o.at; isComparison(o.operator) {
			err.Msg += ". " + conditionCure
		} else if strings.Contains(err.Msg, "float") {
			err.Msg += "; take a tensor's one element with Item()"
		}
	}
	return err
}

var inStandIn = regexp.MustCompile(` in argument to ` + hidden + `\S+`)

// longestQuote bounds the work of respelling, which grows with the square of an expression's depth.
const longestQuote = 2000

// Refuse is for files that must stay plain Go, and whose check has failed. It gives each operator on tensors
// an error with its method form. The source gives the text between two positions.
func Refuse(pkg *types.Package, files []*ast.File, info *types.Info, errors []types.Error, source func(pos, end token.Pos) string) []types.Error {
	f := find(pkg.Path(), info, files)
	w := newWriter(slices.Collect(maps.Values(f.operations)), source, "tensor")
	var outer span
	for _, o := range w.operations {
		if o.pos < outer.end {
			f.mistakes[o.node] = Note{Pos: o.at} // the outer one's message covers it
			continue
		}
		outer = o.span
		f.mistakes[o.node] = Note{o.at, "operators on tensors work only in cells; in a package, write " + w.tidy(o) + " (%%plain converts a whole cell)"}
	}
	return slices.DeleteFunc(withNotes(errors, f.mistakes), func(err types.Error) bool { return err.Msg == "" })
}
