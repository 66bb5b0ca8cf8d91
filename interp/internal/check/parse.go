package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"gokernel/interp/internal/source"
)

// syntax is a parsed cell.
type syntax struct {
	imports      []*ast.ImportSpec
	definitions  []*ast.GenDecl  // each is one type, or one group of constants
	definedNames map[string]bool // by the definitions
	functions    []*ast.FuncDecl
	body         *ast.FuncDecl             // holds the statements
	mentioned    map[string]bool           // every identifier
	qualifiers   map[string]bool           // the identifiers before a dot
	starts       map[*token.File]token.Pos // where the cell's text begins in each file
}

func (c *checker) parse() error {
	text := c.Source.Text
	c.starts = map[*token.File]token.Pos{}
	p := split(text)
	if p.strayBracket >= 0 {
		before := text[:p.strayBracket]
		at := source.Position{Cell: c.Source, Line: strings.Count(before, "\n") + 1, Column: len(before) - strings.LastIndex(before, "\n")}
		return &source.CompileError{Kind: source.Syntax, Problems: []source.Problem{
			{Position: at, Message: fmt.Sprintf("unexpected %c", text[p.strayBracket])},
		}}
	}
	declarations := c.parseFile("", string(p.declarations), "")
	statements := c.parseFile("func _() {", string(p.statements), "\n}")
	if len(c.problems) > 0 {
		slices.SortStableFunc(c.problems, func(a, b source.Problem) int { return a.Line - b.Line })
		c.problems = c.problems[:1] // the rest usually follow from it
		return c.failure(source.Syntax)
	}
	c.imports = declarations.Imports
	for _, decl := range declarations.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			c.functions = append(c.functions, decl)
		case *ast.GenDecl:
			switch decl.Tok {
			case token.CONST:
				c.definitions = append(c.definitions, decl)
			case token.TYPE:
				c.definitions = append(c.definitions, oneSpecEach(decl)...)
			}
		}
	}
	c.definedNames = map[string]bool{}
	for _, decl := range c.definitions {
		for _, name := range definedNames(decl) {
			c.definedNames[name.Name] = true
		}
	}
	c.body = statements.Decls[0].(*ast.FuncDecl)
	c.mentioned, c.qualifiers = identifiers(declarations, statements)
	return nil
}

// Malformed reports whether text has a syntax error.
func Malformed(text string) bool {
	c := checker{Cell: &Cell{Source: &source.Cell{Text: text}, notebook: &Notebook{fset: token.NewFileSet()}}}
	return c.parse() != nil
}

func (c *checker) parseFile(before, text, after string) *ast.File {
	wrapped := fmt.Sprintf("package main; %s\n//line %s:1:1\n%s%s", before, c.Source.Name(), text, after)
	file, err := parser.ParseFile(c.notebook.fset, "", wrapped, parser.SkipObjectResolution)
	c.starts[c.notebook.fset.File(file.FileStart)] = file.FileStart + token.Pos(len(wrapped)-len(text)-len(after))
	var list scanner.ErrorList
	errors.As(err, &list)
	for _, e := range list {
		if !IsLateImport(e) {
			c.problems = append(c.problems, source.Problem{Position: c.Source.Locate(e.Pos), Message: withCharacterName(e.Msg)})
		}
	}
	return file
}

func oneSpecEach(decl *ast.GenDecl) (decls []*ast.GenDecl) {
	for _, spec := range decl.Specs {
		decls = append(decls, &ast.GenDecl{TokPos: spec.Pos(), Tok: decl.Tok, Specs: []ast.Spec{spec}})
	}
	return decls
}

func identifiers(nodes ...ast.Node) (all, qualifiers map[string]bool) {
	all, qualifiers = map[string]bool{}, map[string]bool{}
	for _, root := range nodes {
		for node := range ast.Preorder(root) {
			switch node := node.(type) {
			case *ast.Ident:
				all[node.Name] = true
			case *ast.SelectorExpr:
				if qualifier, ok := node.X.(*ast.Ident); ok {
					qualifiers[qualifier.Name] = true
				}
			}
		}
	}
	return all, qualifiers
}
