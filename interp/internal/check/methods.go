package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// declareMethod attaches a method to its type, which may come from an earlier cell. The checker
// cannot do that, so the rules for receivers are applied here. plain has the receiver as its first parameter.
func (c *checker) declareMethod(decl *ast.FuncDecl, plain *types.Signature) (method *types.Func, fullName string) {
	if decl.Recv.NumFields() != 1 {
		c.reject(decl.Recv.Pos(), "a method has exactly one receiver")
		return nil, ""
	}
	parameters := slices.Collect(plain.Params().Variables())
	name, receiver := decl.Name.Name, parameters[0]
	named := c.receiverType(receiver)
	if named == nil {
		return nil, ""
	}
	fullName = named.Obj().Name() + "." + name
	signature := types.NewSignatureType(receiver, nil, nil, types.NewTuple(parameters[1:]...), plain.Results(), plain.Variadic())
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
	case types.Identical(old.Type(), signature) && types.Identical(old.Signature().Recv().Type(), receiver.Type()):
		return old, fullName
	default:
		before := *old
		*old, method = *method, old
		c.undo = append(c.undo, func() { *old = before })
	}
	c.Extended = append(c.Extended, named)
	return method, fullName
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
