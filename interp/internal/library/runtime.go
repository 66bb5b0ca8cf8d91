package library

import (
	"go/token"
	"go/types"
)

// Runtime is the path of package rt, of which the code in package generic can call a few functions.
const Runtime = "gokernel/interp/internal/rt"

// WithRuntime is the importer for package generic. A cell cannot import Runtime.
func (l *Library) WithRuntime() types.Importer { return withRuntime{l} }

type withRuntime struct{ *Library }

func (l withRuntime) Import(path string) (*types.Package, error) {
	if path == Runtime {
		return runtimePackage(), nil
	}
	return l.Library.Import(path)
}

// runtimePackage declares the functions that it may call. The linker supplies them as stand-ins.
func runtimePackage() *types.Package {
	pkg := types.NewPackage(Runtime, "rt")
	for name, signature := range map[string]string{
		"NewCoroutine":  "func() any",
		"Resume":        "func(any, func(any)) bool",
		"Yield":         "func(any) bool",
		"StopCoroutine": "func(any)",
	} {
		t, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, signature) // each is valid
		pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, name, t.Type.(*types.Signature)))
	}
	pkg.MarkComplete()
	return pkg
}
