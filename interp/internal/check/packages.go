package check

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/operators"
	"gokernel/interp/internal/source"
)

// A SourcePackage is an imported package that is checked and lowered as a cell is.
type SourcePackage struct {
	types     *types.Package
	goVersion string
	files     []*source.Cell
	imports   []*SourcePackage

	initializers []*types.Func // its variables' in their order, and then its init functions
	initialized  bool
}

func (p *SourcePackage) variables() (all []*types.Var) {
	for _, name := range p.types.Scope().Names() {
		if variable, ok := p.types.Scope().Lookup(name).(*types.Var); ok {
			all = append(all, variable)
		}
	}
	return all
}

// checkPackage type-checks a package, and makes its code available. Its error is a *source.CompileError.
func (n *Notebook) checkPackage(path, goVersion string, files []*source.Cell, importer types.Importer) (*SourcePackage, error) {
	syntax, err := n.parseFiles(files)
	if err != nil {
		return nil, err
	}
	p := &SourcePackage{types: gotype.NewInterpreted(path, syntax[0].Name.Name), goVersion: goVersion, files: files}
	info, failure := newInfo(), &source.CompileError{Kind: source.Type}
	around := func(pos token.Pos) Function {
		i := 0
		for i+1 < len(syntax) && syntax[i+1].FileStart <= pos {
			i++
		}
		return Function{Source: files[i], Info: info, GoVersion: info.FileVersions[syntax[i]]}
	}
	var problems []types.Error
	config := types.Config{GoVersion: goVersion, Importer: importer, Error: func(err error) {
		problems = append(problems, err.(types.Error)) //nolint:errorlint // always that type, unwrapped
	}}
	if types.NewChecker(&config, n.fset, p.types, info).Files(syntax) != nil {
		text := func(pos, end token.Pos) string {
			file := n.fset.File(pos)
			return around(pos).Source.Text[file.Offset(pos):file.Offset(end)]
		}
		for _, problem := range operators.Refuse(p.types, syntax, info, problems, text) {
			if !strings.HasPrefix(problem.Msg, continuationStart) && len(failure.Problems) < mostProblems {
				failure.Problems = append(failure.Problems, source.Problem{Position: around(problem.Pos).Locate(n.fset, problem.Pos), Message: withHint(problem.Msg)})
			}
		}
		return nil, failure
	}

	var decls []*ast.FuncDecl
	for _, initializer := range info.InitOrder {
		decls = append(decls, asFunction(initializer, p.types, info))
	}
	for _, file := range syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				decls = append(decls, decl)
			}
		}
	}
	for _, decl := range decls {
		f := around(decl.Pos())
		f.Decl, f.Object, f.Name = decl, info.Defs[decl.Name].(*types.Func), p.types.Name()+"."+decl.Name.Name
		if receiver := gotype.Receiver(f.Object); receiver != nil {
			f.Name = p.types.Name() + "." + receiver.Obj().Name() + "." + decl.Name.Name
		} else if decl.Name.Name == "init" { // which nothing can call by that name
			f.Object = types.NewFunc(token.NoPos, gotype.NewInterpreted(path, p.types.Name()), hiddenName(path+".Init", len(p.initializers)), f.Object.Signature())
			f.Object.Pkg().Scope().Insert(f.Object)
			p.initializers = append(p.initializers, f.Object)
		}
		n.code[f.Object] = f
	}
	return p, nil
}

func (n *Notebook) parseFiles(files []*source.Cell) (syntax []*ast.File, err error) {
	for _, file := range files {
		parsed, err := parser.ParseFile(n.fset, file.File, file.Text, parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			return nil, &source.CompileError{Kind: source.Syntax, Problems: []source.Problem{{Position: file.Locate(list[0].Pos), Message: list[0].Msg}}}
		}
		syntax = append(syntax, parsed)
	}
	return syntax, nil
}

// asFunction writes the initialisation of some variables as an init function.
func asFunction(initializer *types.Initializer, pkg *types.Package, info *types.Info) *ast.FuncDecl {
	pos := initializer.Lhs[0].Pos()
	assignment := &ast.AssignStmt{Tok: token.ASSIGN, TokPos: pos, Rhs: []ast.Expr{initializer.Rhs}}
	for _, variable := range initializer.Lhs {
		name := &ast.Ident{NamePos: variable.Pos(), Name: variable.Name()}
		assignment.Lhs = append(assignment.Lhs, name)
		if name.Name != "_" {
			info.Uses[name] = variable
		}
	}
	decl := &ast.FuncDecl{
		Name: &ast.Ident{NamePos: pos, Name: "init"}, Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{}},
		Body: &ast.BlockStmt{Lbrace: pos, List: []ast.Stmt{assignment}, Rbrace: initializer.Rhs.End()},
	}
	info.Defs[decl.Name] = types.NewFunc(pos, pkg, "init", types.NewSignatureType(nil, nil, nil, nil, nil, false))
	return decl
}
