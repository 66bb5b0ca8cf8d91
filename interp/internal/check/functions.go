package check

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
)

// checkDeclarations is the first round.
func (c *checker) checkDeclarations() {
	changed, names := c.changedDefinitions()
	var decls []ast.Decl
	for _, decl := range changed {
		decls = append(decls, decl)
	}
	headings := make([]*ast.FuncDecl, len(c.functions))
	for i, decl := range c.functions {
		if decl.Body == nil {
			c.reject(decl.Pos(), "missing function body")
		}
		headings[i] = forChecking(decl, "_")
		headings[i].Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}} // fits any signature
		decls = append(decls, headings[i])
	}
	for _, spec := range c.measuredVariables(decls) {
		decls = append(decls, varDecl(spec))
		for _, name := range spec.Names {
			names[name.Name] = true
		}
	}
	info := newInfo()
	c.declarations = info
	c.forgive = func(err types.Error) bool { return strings.Contains(err.Msg, unmetConstraint) } // no method is attached yet
	c.trial(info, decls, names)
	if c.forgive = nil; len(c.problems) > 0 {
		return
	}
	for _, decl := range changed {
		c.define(decl, info)
		c.noteTruncatedConstants(decl, info)
	}
	for i, decl := range c.functions {
		c.declareFunction(decl, info.Defs[headings[i].Name].Type().(*types.Signature))
	}
	c.checkConstraints(info)
}

// checkConstraints checks the type arguments of the first round, now that they have their methods.
func (c *checker) checkConstraints(info *types.Info) {
	for _, name := range slices.SortedFunc(maps.Keys(info.Instances), func(a, b *ast.Ident) int { return int(a.Pos() - b.Pos()) }) {
		args := slices.Collect(info.Instances[name].TypeArgs.Types())
		gotype.Renew(args...)
		if _, err := types.Instantiate(nil, info.Uses[name].Type(), args, true); err != nil {
			c.reject(name.Pos(), "%s", strings.ReplaceAll(err.Error(), gotype.NotebookPath+".", ""))
		}
	}
}

// forChecking renames a function, so that callers do not find it, and makes a method a function. The
// method of a generic type has to stay one, but under the name _ the checker does not try to attach it.
func forChecking(decl *ast.FuncDecl, name string) *ast.FuncDecl {
	renamed := &ast.FuncDecl{Name: &ast.Ident{NamePos: decl.Name.Pos(), Name: name}, Type: withReceiverAsParameter(decl), Body: decl.Body}
	if hasGenericReceiver(decl) {
		renamed.Name.Name, renamed.Recv, renamed.Type = "_", decl.Recv, decl.Type
	}
	return renamed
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
	f := Function{Name: decl.Name.Name, Decl: forChecking(decl, hiddenName("func", len(c.Functions))), Source: c.Source, Info: c.Info}
	switch name := f.Name; {
	case decl.Recv != nil:
		f.Object, f.Name = c.declareMethod(decl, signature)
	case (name == "init" || name == "main") && signature.Params().Len()+signature.Results().Len() > 0:
		c.reject(decl.Name.Pos(), "func %s must have no arguments and no return values", name)
	case (name == "init" || name == "main") && signature.TypeParams().Len() > 0:
		c.reject(decl.Name.Pos(), "func %s must have no type parameters", name)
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
	_, isFunction := c.own[name].(*types.Func)
	return isFunction || c.definedNames[name]
}

// hiddenName makes a name that no cell can spell.
func hiddenName(kind string, number int) string { return fmt.Sprintf("·%s%d", kind, number) }

// checkFunctions is the third round.
func (c *checker) checkFunctions() {
	var decls []ast.Decl
	for _, f := range c.Functions {
		decls = append(decls, f.Decl)
	}
	if c.round(c.Info, decls, nil); len(c.problems) > 0 {
		return
	}
	// Instantiating a method replaces the type parameters in its object's signature, so they must be those of its body.
	for _, f := range c.Functions {
		if f.Decl.Recv != nil {
			*f.Object = *types.NewFunc(f.Object.Pos(), c.Package, f.Object.Name(), c.Info.Defs[f.Decl.Name].Type().(*types.Signature))
			c.Info.Defs[f.Decl.Name] = f.Object
		}
	}
}
