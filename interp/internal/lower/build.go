package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
)

// build has package ssa translate one function, or its instance for some type arguments. Each gets a program
// of its own, in which all the functions and variables that it uses are declared without code.
func build(fset *token.FileSet, f check.Function, args []types.Type) *ssa.Function {
	program := ssa.NewProgram(fset, ssa.BareInits|ssa.BuildSerially|ssa.InstantiateGenerics)
	object := f.Info.Defs[f.Decl.Name].(*types.Func)
	skipConstantRanges(f)
	announceDefers(f)
	files, info := surroundings(f)
	for pkg, file := range files {
		program.CreatePackage(pkg, []*ast.File{file}, info, false)
	}
	if len(args) == 0 {
		program.Package(object.Pkg()).Build()
		return withMethods(program.FuncValue(object))
	}

	mentioned := append([]types.Type{}, args...)
	for node := range ast.Preorder(f.Decl) {
		if expression, ok := node.(ast.Expr); ok {
			mentioned = append(mentioned, info.TypeOf(expression))
		}
	}
	gotype.Renew(mentioned...)
	if object.Signature().Recv() == nil {
		return withMethods(instantiateFunction(program, object, args))
	}
	receiver := must(types.Instantiate(nil, gotype.Receiver(object).Origin(), args, false))
	if _, byPointer := types.Unalias(object.Signature().Recv().Type()).(*types.Pointer); byPointer {
		receiver = types.NewPointer(receiver)
	}
	return withMethods(program.LookupMethod(receiver, object.Pkg(), object.Name()))
}

// surroundings gives a file for the function's package, and for each that it uses a member of.
func surroundings(f check.Function) (map[*types.Package]*ast.File, *types.Info) {
	info := *f.Info
	info.Defs, info.FileVersions, info.InitOrder = map[*ast.Ident]types.Object{}, map[*ast.File]string{}, nil
	files, declared := map[*types.Package]*ast.File{}, map[types.Object]bool{}
	declare := func(object types.Object, decl ast.Decl) {
		if files[object.Pkg()] == nil {
			files[object.Pkg()] = &ast.File{}
			info.FileVersions[files[object.Pkg()]] = f.GoVersion
		}
		files[object.Pkg()].Decls = append(files[object.Pkg()].Decls, decl)
		declared[object] = true
	}
	declare(f.Info.Defs[f.Decl.Name], f.Decl)
	for node := range ast.Preorder(f.Decl) {
		name, _ := node.(*ast.Ident)
		if defined, ok := f.Info.Defs[name]; ok {
			info.Defs[name] = defined
		}
		used := f.Info.Uses[name]
		if _, isImport := used.(*types.PkgName); isImport || used == nil || declared[used] || used.Pkg() == nil || used.Parent() != used.Pkg().Scope() {
			continue
		}
		// Package ssa goes by the object, and takes the keyword to mean only that there is no syntax.
		outside := ast.NewIdent(used.Name())
		info.Defs[outside] = used
		declare(used, &ast.GenDecl{Tok: token.CONST, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{outside}}}})
	}
	return files, &info
}

// instantiateFunction builds func _() any { return generic[args...] }, since package ssa makes only the instances that code mentions.
func instantiateFunction(program *ssa.Program, generic *types.Func, args []types.Type) *ssa.Function {
	pkg := types.NewPackage("instance", "instance")
	result := types.NewTuple(types.NewParam(token.NoPos, pkg, "", types.Universe.Lookup("any").Type()))
	request := types.NewFunc(token.NoPos, pkg, "_", types.NewSignatureType(nil, nil, nil, nil, result, false))
	name, mention := ast.NewIdent("_"), ast.NewIdent(generic.Name())
	signature := must(types.Instantiate(nil, generic.Type(), args, false))
	info := &types.Info{
		Defs:      map[*ast.Ident]types.Object{name: request},
		Uses:      map[*ast.Ident]types.Object{mention: generic},
		Types:     map[ast.Expr]types.TypeAndValue{mention: {Type: signature}},
		Instances: map[*ast.Ident]types.Instance{mention: {TypeArgs: typeList(args), Type: signature}},
	}
	body := &ast.BlockStmt{List: []ast.Stmt{&ast.ReturnStmt{Results: []ast.Expr{mention}}}}
	heading := &ast.FuncType{Results: &ast.FieldList{List: []*ast.Field{{}}}}
	file := &ast.File{Decls: []ast.Decl{&ast.FuncDecl{Name: name, Type: heading, Body: body}}}
	program.CreatePackage(pkg, []*ast.File{file}, info, false).Build()
	return program.FuncValue(request).Blocks[0].Instrs[0].(*ssa.MakeInterface).X.(*ssa.Function)
}

// typeList instantiates a made-up type, which is the only way that go/types offers to get a list.
func typeList(args []types.Type) *types.TypeList {
	parameters := make([]*types.TypeParam, len(args))
	for i := range parameters {
		parameters[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, nil, "_", nil), types.Universe.Lookup("any").Type())
	}
	list := types.NewNamed(types.NewTypeName(token.NoPos, nil, "list", nil), types.NewStruct(nil, nil), nil)
	list.SetTypeParams(parameters)
	return must(types.Instantiate(nil, list, args, false)).(*types.Named).TypeArgs()
}
