package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// declareMethod attaches a method to its type, which may come from an earlier cell. The checker
// cannot do that, so the rules for receivers are applied here. The signature is that of [forChecking].
func (c *checker) declareMethod(decl *ast.FuncDecl, signature *types.Signature) (method *types.Func, fullName string) {
	if decl.Recv.NumFields() != 1 {
		c.reject(decl.Recv.Pos(), "a method has exactly one receiver")
		return nil, ""
	}
	if signature.Recv() == nil {
		parameters := slices.Collect(signature.Params().Variables())
		signature = types.NewSignatureType(parameters[0], nil, nil, types.NewTuple(parameters[1:]...), signature.Results(), signature.Variadic())
	}
	name, receiver := decl.Name.Name, signature.Recv()
	named := c.receiverType(receiver)
	if named != nil && named.TypeArgs().Len() > 0 {
		if !hasGenericReceiver(decl) {
			c.reject(receiver.Pos(), "cannot define new methods on instantiated type %s", types.TypeString(named, types.RelativeTo(c.Package)))
			return nil, ""
		}
		named = named.Origin()
	}
	if named == nil {
		return nil, ""
	}
	fullName = named.Obj().Name() + "." + name
	method = types.NewFunc(decl.Name.Pos(), c.Package, name, signature)
	existing, path, _ := types.LookupFieldOrMethod(named, true, c.Package, name)
	old, isMethod := existing.(*types.Func)
	switch {
	case name == "_":
		return method, fullName
	case len(path) != 1:
		// A type's methods cannot be removed, but one named _ is never found.
		named.AddMethod(method)
		c.undo = append(c.undo, func() { *method = *types.NewFunc(token.NoPos, c.Package, "_", signature) })
	case !isMethod:
		c.reject(decl.Name.Pos(), "field and method with the same name %s", name)
	case slices.ContainsFunc(c.Functions, func(f Function) bool { return f.Object == old }):
		c.reject(decl.Name.Pos(), "method %s already declared in this cell", fullName)
	case !hasGenericReceiver(decl) && sameSignature(old.Signature(), signature):
		return old, fullName
	default:
		if !sameSignature(old.Signature(), signature) {
			c.resigned = append(c.resigned, old)
		}
		before := *old
		*old, method = *method, old
		c.undo = append(c.undo, func() { *old = before })
	}
	c.Extended = append(c.Extended, named)
	return method, fullName
}

func hasGenericReceiver(decl *ast.FuncDecl) bool {
	if decl.Recv.NumFields() != 1 {
		return false
	}
	base := ast.Unparen(decl.Recv.List[0].Type)
	if pointer, ok := base.(*ast.StarExpr); ok {
		base = ast.Unparen(pointer.X)
	}
	switch base.(type) {
	case *ast.IndexExpr, *ast.IndexListExpr:
		return true
	}
	return false
}

func (c *checker) receiverType(receiver *types.Var) *types.Named {
	base := types.Unalias(receiver.Type())
	if pointer, ok := base.(*types.Pointer); ok {
		base = types.Unalias(pointer.Elem())
	}
	named, ok := base.(*types.Named)
	if !ok || named.Obj().Pkg() != c.Package {
		c.reject(receiver.Pos(), "cannot define new methods on non-local type %s", types.TypeString(base, (*types.Package).Name))
		return nil
	}
	switch named.Underlying().(type) {
	case *types.Pointer, *types.Interface:
		c.reject(receiver.Pos(), "invalid receiver type %s (pointer or interface type)", named.Obj().Name())
		return nil
	}
	return named
}
