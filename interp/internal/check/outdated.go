package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gokernel/internal/lazy"
	"gokernel/interp/internal/gotype"
)

var word = lazy.Regexp(`[\pL_][\pL\pN_]*`)

// withOutdated explains a message that comes of a redefined type, and would otherwise say that a T is not a T.
// It blames the first of the suspects that leads to an older version of a type in the message.
func (c *checker) withOutdated(message string, suspects []string) string {
	words := word().FindAllString(message, -1)
	for _, name := range suspects {
		object := c.notebook.names[name]
		if _, isImport := object.(*types.PkgName); isImport || object == nil || c.own[name] != nil && c.own[name] != object {
			continue
		}
		old := c.outdatedIn(object.Type(), words)
		if old == nil {
			continue
		}
		// Making the object again would not help while a current type has a field of the old one.
		gotype.Walk(func(named *types.Named) {
			if holder := named.Obj(); c.notebook.names[holder.Name()] == holder && !c.isOutdated(holder) && c.outdatedIn(named.Underlying(), words) == old {
				name = holder.Name()
			}
		}, object.Type())
		return fmt.Sprintf("%s; %s was made with an older version of the type %s, so run the cell that makes %[2]s again", message, name, old.Name())
	}
	if match := missingMethod().FindStringSubmatch(message); match != nil && c.olderVersionHas(match[1], match[2]) {
		return fmt.Sprintf("%s; an older version of %s had that method, so run the cell that declares it again", message, match[1])
	}
	return message
}

// outdatedIn finds a redefined type that t mentions, and that has one of the names.
func (c *checker) outdatedIn(t types.Type, names []string) (old *types.TypeName) {
	gotype.Walk(func(named *types.Named) {
		if old == nil && slices.Contains(names, named.Obj().Name()) && c.isOutdated(named.Obj()) {
			old = named.Obj()
		}
	}, t)
	return old
}

// namesAround lists the names that the statement at pos uses, from the innermost expression outwards.
func namesAround(file *ast.File, pos token.Pos) (names []string) {
	var path []ast.Node
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		// It looks inside every node, since those that wrap a cell's statements have no true extent.
		if node.Pos() <= pos && pos < node.End() && len(stack) >= len(path) && slices.Equal(stack[:len(path)], path) {
			path = append(slices.Clone(stack), node)
		}
		return true
	})
	for _, node := range slices.Backward(path) {
		names = append(names, namesIn(node)...)
		switch node := node.(type) {
		case ast.Stmt, ast.Decl:
			return names
		case *ast.SelectorExpr:
			if node.Sel.Pos() == pos { // a missing member is the fault of its operand alone
				return namesIn(node)
			}
		}
	}
	return names
}

// namesIn lists the identifiers in root, but for selected members and those in blocks.
func namesIn(root ast.Node) (names []string) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			names = append(names, node.Name)
		case *ast.SelectorExpr:
			names = append(names, namesIn(node.X)...)
			return false
		case *ast.BlockStmt:
			return false
		}
		return true
	})
	return names
}

func (c *checker) isOutdated(name *types.TypeName) bool {
	if !gotype.Interpreted(name) || name.Parent() != name.Pkg().Scope() {
		return false
	}
	if gotype.InNotebook(name) {
		return c.lookup(name.Name()) != name
	}
	latest := c.loaded[name.Pkg().Path()]
	if latest == nil {
		latest = c.notebook.packages[name.Pkg().Path()]
	}
	return latest != nil && latest.types != name.Pkg()
}

func (c *checker) olderVersionHas(typeName, method string) bool {
	return slices.ContainsFunc([]types.Object{c.notebook.olderTypes[typeName], c.notebook.names[typeName]}, func(old types.Object) bool {
		if old == nil {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(old.Type(), true, c.Package, method)
		_, isMethod := found.(*types.Func)
		return isMethod
	})
}
