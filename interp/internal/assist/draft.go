package assist

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/operators"
)

const (
	beforeDeclarations = "package main\n"
	beforeStatements   = "package main; func _() {\n"
)

// A draft knows what each name means at the cursor.
type draft struct {
	notebook *check.Notebook
	fset     *token.FileSet
	names    map[string]types.Object
	// hoisted has the cell's top-level variables, which will be the notebook's once it has run.
	hoisted   map[types.Object]bool
	operators operators.Rewriter
}

func newDraft(notebook *check.Notebook, text string, l lead) *draft {
	d := &draft{notebook: notebook, fset: token.NewFileSet(), names: map[string]types.Object{}, hoisted: map[types.Object]bool{}}
	for object := range notebook.Unordered() {
		d.names[object.Name()] = object
	}
	d.renewInstances(text)
	text, cursor := mended(text, l), len(l.text)
	declared, stated := check.Separate(text)
	declarations := parse(d.fset, beforeDeclarations+declared, len(beforeDeclarations)+cursor)
	statements := parse(d.fset, beforeStatements+stated+"\n}", len(beforeStatements)+cursor)

	d.addImports(declarations, text)
	d.addDeclarations(declarations)
	if stated[cursor:cursor+len(mark)] == mark {
		d.addStatements(statements, statements.FileStart+token.Pos(len(beforeStatements)+cursor))
	} else {
		d.addStatements(statements, statements.FileEnd-token.Pos(len("\n}")))
		d.addFunction(declarations, declarations.FileStart+token.Pos(len(beforeDeclarations)+cursor))
	}
	return d
}

// renewInstances lets the instances of generic types see the methods that later cells have added, as
// running the cell would. Without that, the checker's list of their methods is out of step.
func (d *draft) renewInstances(text string) {
	var mentioned []types.Type
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !inName(r) }) {
		if object := d.names[word]; object != nil {
			mentioned = append(mentioned, object.Type())
		}
	}
	gotype.Renew(mentioned...)
}

// addImports adds the packages that the cell imports, by a declaration or by using their names.
func (d *draft) addImports(declarations *ast.File, text string) {
	for _, spec := range declarations.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name == nil {
			d.addImport("", path)
		} else {
			d.addImport(spec.Name.Name, path)
		}
	}
	for _, name := range qualifiers(text) {
		d.importOnFirstUse(name)
	}
}

func (d *draft) importOnFirstUse(name string) {
	if path, ok := d.notebook.Library().PathOf(name); ok && d.names[name] == nil {
		d.addImport(name, path)
	}
}

func (d *draft) addImport(name, path string) {
	if pkg, err := d.notebook.Library().Import(path); err == nil {
		name = cmp.Or(name, pkg.Name())
		d.names[name] = types.NewPkgName(token.NoPos, nil, name, pkg)
	}
}

// addDeclarations adds the cell's types, constants, and functions without their bodies.
func (d *draft) addDeclarations(file *ast.File) {
	var decls []ast.Decl
	own := map[string]bool{}
	for _, decl := range file.Decls {
		for _, name := range namesOf(decl) {
			own[name.Name] = true
			delete(d.names, name.Name)
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			if decl.Tok != token.IMPORT {
				decls = append(decls, decl)
			}
		case *ast.FuncDecl:
			// A method on an earlier cell's type would change that type.
			if base, _ := receiverOf(decl); decl.Recv == nil || own[base] {
				decls = append(decls, &ast.FuncDecl{Recv: decl.Recv, Name: decl.Name, Type: decl.Type})
			}
		}
	}
	scope := d.check(file, nil, decls...)
	for name := range own {
		if object := scope.Lookup(name); object != nil {
			d.names[name] = object
		}
	}
}

func (d *draft) addStatements(file *ast.File, cursor token.Pos) {
	scope := d.check(file, nil, file.Decls[0])
	d.addLocals(scope, cursor)
	top := scope.Child(0).Child(0) // the file's, and then the function's
	for _, name := range top.Names() {
		d.hoisted[top.Lookup(name)] = true
	}
}

// addFunction adds the locals of the function or method that the cursor is in, if there is one.
func (d *draft) addFunction(file *ast.File, cursor token.Pos) {
	i := slices.IndexFunc(file.Decls, func(decl ast.Decl) bool { return decl.Pos() <= cursor && cursor < decl.End() })
	if i < 0 {
		return
	}
	if function, ok := file.Decls[i].(*ast.FuncDecl); ok {
		d.addLocals(d.check(file, nil, asPlainFunction(function)), cursor)
	}
}

func (d *draft) addLocals(pkg *types.Scope, cursor token.Pos) {
	innermost := pkg.Innermost(cursor)
	for scope := innermost; scope != nil && scope != pkg; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if _, object := innermost.LookupParent(name, cursor); object != nil {
				d.names[name] = object
			}
		}
	}
}

// check type-checks some of a file's declarations among the names so far, and returns the package's scope.
func (d *draft) check(file *ast.File, info *types.Info, decls ...ast.Decl) *types.Scope {
	if info == nil {
		info = newInfo()
	}
	var pkg *types.Package
	part := &ast.File{Package: file.Package, Name: file.Name, Decls: decls, FileStart: file.FileStart, FileEnd: file.FileEnd}
	d.operators.Check(d.fset, part, info, func() *types.Package { // a draft is expected to have errors
		pkg = d.newPackage()
		return pkg
	})
	return pkg.Scope()
}

func newInfo() *types.Info {
	return &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
}

// newPackage has the notebook's path, which is what lets it see unexported fields.
func (d *draft) newPackage() *types.Package {
	pkg := types.NewPackage("main", "main")
	for name, object := range d.names {
		if imported, ok := object.(*types.PkgName); ok { // the checker accepts only its own package's
			object = types.NewPkgName(token.NoPos, pkg, name, imported.Imported())
		}
		pkg.Scope().Insert(object)
	}
	return pkg
}

// resolve gives the type of an expression, and the object that its last name stands for. Either may be missing.
// It checks a whole file, since types.CheckExpr would give up at a wrong argument.
func (d *draft) resolve(text string) (value types.TypeAndValue, object types.Object) {
	if imported, ok := d.names[strings.TrimSpace(text)].(*types.PkgName); ok {
		return value, imported
	}
	file, err := parser.ParseFile(d.fset, "", beforeStatements+"_ = ("+strings.TrimSpace(text)+")}", parser.SkipObjectResolution)
	if err != nil {
		return value, nil
	}
	statement, info := file.Decls[0].(*ast.FuncDecl).Body.List[0].(*ast.AssignStmt), newInfo()
	d.check(file, info, file.Decls...)
	expression := ast.Unparen(statement.Rhs[0])
	return info.Types[expression], info.Uses[lastName(expression)]
}
