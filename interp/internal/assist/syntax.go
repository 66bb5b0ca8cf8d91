package assist

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// qualifiers lists the names that come before a dot, and not after one.
func qualifiers(text string) (names []string) {
	l := lead{text, scan(text)}
	for i := range l.last() {
		if l.at(i-1) != token.PERIOD && l.at(i) == token.IDENT && l.at(i+1) == token.PERIOD {
			names = append(names, strings.TrimSpace(text[l.lexemes[i].offset:l.lexemes[i+1].offset]))
		}
	}
	return names
}

// namesOf lists the types, constants or function that a declaration names.
func namesOf(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

// receiverOf gives the name of the type that a method is on, and the names of its type parameters.
func receiverOf(decl *ast.FuncDecl) (base string, parameters []*ast.Ident) {
	if decl.Recv.NumFields() == 0 {
		return "", nil
	}
	for node := range ast.Preorder(decl.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok && base == "" {
			base = name.Name
		} else if ok {
			parameters = append(parameters, name)
		}
	}
	return base, parameters
}

// asPlainFunction gives a function that declares nothing, with any receiver as its first parameter.
func asPlainFunction(decl *ast.FuncDecl) *ast.FuncDecl {
	signature := *decl.Type
	if decl.Recv != nil {
		signature.Params = &ast.FieldList{List: slices.Concat(decl.Recv.List, decl.Type.Params.List), Closing: decl.Type.Params.Closing}
	}
	if _, parameters := receiverOf(decl); len(parameters) > 0 {
		signature.TypeParams = &ast.FieldList{List: []*ast.Field{{Names: parameters, Type: ast.NewIdent("any")}}}
	}
	return &ast.FuncDecl{Name: ast.NewIdent("_"), Type: &signature, Body: decl.Body}
}

// lastName is the f of f or of x.f, or nil.
func lastName(expression ast.Expr) *ast.Ident {
	switch e := expression.(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	}
	return nil
}
