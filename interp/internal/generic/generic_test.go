package generic_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"testing"

	"gokernel/interp/internal/generic"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/library"
)

func TestEveryGenericFunctionHasAStandInWithItsSignature(t *testing.T) {
	fset := token.NewFileSet()
	lib := library.New(fset)
	for _, path := range []string{"cmp", "errors", "iter", "maps", "math/rand/v2", "slices", "sync", "sync/atomic"} {
		var files []*ast.File
		for _, file := range generic.Files(path) {
			parsed, err := parser.ParseFile(fset, file.File, file.Text, 0)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, parsed)
		}
		ours, err := (&types.Config{Importer: lib.WithRuntime()}).Check(path, fset, files, nil)
		if err != nil {
			t.Fatal(err)
		}
		standard, err := lib.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := signatures(ours), signatures(standard); len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("%s has\n%v\nwant\n%v", path, got, want)
		}
	}
}

var parameterName = regexp.MustCompile(`(\(|, )[a-z]\w* `)

// signatures spells a package's exported generic functions and methods, without the names of their parameters.
func signatures(pkg *types.Package) map[string]string {
	all := map[string]string{}
	add := func(prefix string, function *types.Func) {
		if function.Exported() && gotype.Generic(function) {
			all[prefix+function.Name()] = parameterName.ReplaceAllString(function.Type().String(), "$1")
		}
	}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if function, ok := object.(*types.Func); ok {
			add("", function)
		} else if named, ok := object.Type().(*types.Named); ok && object.Exported() {
			for method := range named.Methods() {
				add(name+".", method)
			}
		}
	}
	return all
}
