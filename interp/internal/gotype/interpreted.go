// Package gotype holds what the checker, the lowering and the mirror must agree on about go/types objects.
package gotype

import (
	"go/token"
	"go/types"
)

// NotebookPath is the path of every cell's package.
const NotebookPath = "main"

// mark is a name that no source can spell.
const mark = "·interpreted"

// NewInterpreted returns a package that is to be checked from source, and whose code is lowered as a cell's is.
func NewInterpreted(path, name string) *types.Package {
	pkg := types.NewPackage(path, name)
	pkg.Scope().Insert(types.NewLabel(token.NoPos, pkg, mark))
	return pkg
}

// InNotebook reports whether a cell declared the object.
func InNotebook(object types.Object) bool {
	return object.Pkg() != nil && object.Pkg().Path() == NotebookPath
}

// Interpreted reports whether the object comes from source, and not from a compiled package.
func Interpreted(object types.Object) bool {
	return InNotebook(object) || object.Pkg() != nil && object.Pkg().Scope().Lookup(mark) != nil
}

// Receiver gives the type that a concrete method is declared on, or nil.
func Receiver(method *types.Func) *types.Named {
	receiver := method.Signature().Recv()
	if receiver == nil {
		return nil
	}
	base := types.Unalias(receiver.Type())
	if pointer, ok := base.(*types.Pointer); ok {
		base = types.Unalias(pointer.Elem())
	}
	named, _ := base.(*types.Named)
	return named
}

// Generic reports whether a function, or the type of a method's receiver, has type parameters.
func Generic(function *types.Func) bool {
	signature := function.Origin().Signature()
	return signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0
}
