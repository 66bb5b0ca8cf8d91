package check

import (
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A definition is the declaration that a type or constant came from. Running it again unchanged
// keeps the object, so that the variables and functions of other cells still fit it.
type definition struct {
	text string
	uses []types.Object // the notebook's types, constants and imports that it names
}

func definitionText(decl *ast.GenDecl) string {
	var text strings.Builder
	_ = printer.Fprint(&text, token.NewFileSet(), decl) // without positions, so that layout does not count
	return text.String()
}

func definedNames(decl *ast.GenDecl) (names []*ast.Ident) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name)
		case *ast.ValueSpec:
			names = append(names, spec.Names...)
		}
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

// changedDefinitions returns the cell's types and constants that are new or differ, and their names.
func (c *checker) changedDefinitions() (changed []*ast.GenDecl, names map[string]bool) {
	names = map[string]bool{}
	listed := map[*ast.GenDecl]bool{}
	for more := true; more; {
		more = false
		for _, decl := range c.definitions {
			if !listed[decl] && !c.unchanged(decl, names) {
				changed, listed[decl], more = append(changed, decl), true, true
				for _, name := range definedNames(decl) {
					names[name.Name] = true
				}
			}
		}
	}
	return changed, names
}

func (c *checker) unchanged(decl *ast.GenDecl, changed map[string]bool) bool {
	names, text := definedNames(decl), definitionText(decl)
	for _, name := range names {
		old := c.notebook.definitions[c.notebook.names[name.Name]]
		if old == nil || old.text != text || changed[name.Name] {
			return false
		}
		for _, used := range old.uses {
			if changed[used.Name()] || c.lookup(used.Name()) != used {
				return false
			}
		}
	}
	return len(names) > 0
}

func (c *checker) define(decl *ast.GenDecl, info *types.Info) {
	d := &definition{text: definitionText(decl)}
	for node := range ast.Preorder(decl) {
		if name, ok := node.(*ast.Ident); ok && info.Uses[name] != nil && info.Uses[name] == c.Package.Scope().Lookup(name.Name) {
			d.uses = append(d.uses, info.Uses[name])
		}
	}
	for _, name := range definedNames(decl) {
		c.own[name.Name], c.defined[info.Defs[name]] = info.Defs[name], d
	}
}
