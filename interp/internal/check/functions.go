package check

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

// checkDeclarations is the first round.
func (c *checker) checkDeclarations() {
	changed, names := c.changedDefinitions()
	var decls []ast.Decl
	for _, decl := range changed {
		decls = append(decls, decl)
	}
	signatures := make([]*ast.TypeSpec, len(c.functions))
	for i, decl := range c.functions {
		if decl.Body == nil {
			c.reject(decl.Pos(), "missing function body")
		}
		signatures[i] = &ast.TypeSpec{Name: ast.NewIdent("_"), Type: withReceiverAsParameter(decl)}
		decls = append(decls, &ast.GenDecl{Specs: []ast.Spec{signatures[i]}})
	}
	info := newInfo()
	if c.round(info, decls, names); len(c.problems) > 0 {
		return
	}
	for _, decl := range changed {
		c.define(decl, info)
	}
	for i, decl := range c.functions {
		c.declareFunction(decl, info.TypeOf(signatures[i].Type).(*types.Signature))
	}
}

func withReceiverAsParameter(decl *ast.FuncDecl) *ast.FuncType {
	signature := *decl.Type
	if decl.Recv == nil {
		return &signature
	}
	signature.Params = &ast.FieldList{}
	for _, field := range slices.Concat(decl.Recv.List, decl.Type.Params.List) {
		if len(field.Names) == 0 { // parameters are either all named or all unnamed
			field = &ast.Field{Names: []*ast.Ident{{NamePos: field.Pos(), Name: "_"}}, Type: field.Type}
		}
		signature.Params.List = append(signature.Params.List, field)
	}
	return &signature
}

func (c *checker) declareFunction(decl *ast.FuncDecl, signature *types.Signature) {
	f := Function{Name: decl.Name.Name, Decl: &ast.FuncDecl{
		Name: &ast.Ident{NamePos: decl.Name.Pos(), Name: hiddenName("func", len(c.Functions))},
		Type: withReceiverAsParameter(decl), Body: decl.Body,
	}}
	switch name := f.Name; {
	case decl.Recv != nil:
		f.Object, f.Name = c.declareMethod(decl, signature)
	case (name == "init" || name == "main") && signature.Params().Len()+signature.Results().Len() > 0:
		c.reject(decl.Name.Pos(), "func %s must have no arguments and no return values", name)
	case name == "_" || name == "init":
		f.Object = newFunction(hiddenName(name, len(c.Functions)), signature)
	case c.declaresAlready(name):
		c.reject(decl.Name.Pos(), "%s redeclared in this cell", name)
	default:
		f.Object = c.notebook.function(name, signature)
		c.own[name] = f.Object
	}
	c.Functions = append(c.Functions, f)
}

// declaresAlready reports whether the cell has a function, type or constant with that name.
func (c *checker) declaresAlready(name string) bool {
	if _, isFunction := c.own[name].(*types.Func); isFunction {
		return true
	}
	return slices.ContainsFunc(c.definitions, func(decl *ast.GenDecl) bool {
		return slices.ContainsFunc(definedNames(decl), func(defined *ast.Ident) bool { return defined.Name == name })
	})
}

// hiddenName makes a name that no cell can spell.
func hiddenName(kind string, number int) string { return fmt.Sprintf("·%s%d", kind, number) }

// checkFunctions is the third round.
func (c *checker) checkFunctions() {
	var decls []ast.Decl
	for _, f := range c.Functions {
		decls = append(decls, f.Decl)
	}
	c.File = c.round(c.Info, decls, nil)
	c.File.Decls = append(c.File.Decls, c.Body)
}
