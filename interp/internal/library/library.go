// Package library holds the compiled packages that cells can import: their types for the checker,
// from embedded export data, and their values for the interpreter. No Go toolchain is needed at run time.
//
// After changing what a bundled package exports, run go generate here.
package library

//go:generate go run ./gen

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"

	"golang.org/x/tools/go/gcexportdata"
)

var (
	//go:embed standard.zip
	standardExports []byte
	//go:embed bundled.zip
	bundledExports []byte
)

// symbols maps a name to a function, a pointer to a variable, or a nil pointer to a type.
type symbols map[string]any

type compiled struct {
	name string
	load func() symbols
}

// Library is one notebook's view of the compiled packages.
type Library struct {
	fset     *token.FileSet
	compiled map[string]compiled
	imported map[string]*types.Package
	symbols  map[string]symbols
	named    map[string]reflect.Type // by path and name; see Type
}

// New returns a library that has imported nothing yet.
func New(fset *token.FileSet) *Library {
	l := &Library{
		fset:     fset,
		compiled: maps.Clone(standard),
		imported: map[string]*types.Package{},
		symbols:  map[string]symbols{},
	}
	maps.Copy(l.compiled, bundled)
	return l
}

// Import implements types.Importer.
func (l *Library) Import(path string) (*types.Package, error) {
	if pkg := l.imported[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if _, ok := l.compiled[path]; !ok {
		return nil, fmt.Errorf("package %q is not built into the kernel", path)
	}
	exports := standardExports
	if _, ok := bundled[path]; ok {
		exports = bundledExports
	}
	archive, err := zip.NewReader(bytes.NewReader(exports), int64(len(exports)))
	if err != nil {
		return nil, err
	}
	data, err := archive.Open(path + ".x")
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return gcexportdata.Read(data, l.fset, l.imported, path)
}

// PathOf gives the import path of the only package with that name.
func (l *Library) PathOf(name string) (path string, ok bool) {
	matches := 0
	for candidate, pkg := range l.compiled {
		if pkg.name == name {
			path = candidate
			matches++
		}
	}
	return path, matches == 1
}

// Value gives a compiled function, or a pointer to a compiled variable. Generic functions have none.
func (l *Library) Value(object types.Object) (reflect.Value, bool) {
	symbol, ok := l.symbolsOf(object.Pkg().Path())[object.Name()]
	return reflect.ValueOf(symbol), ok
}

func (l *Library) symbolsOf(path string) symbols {
	if pkg, ok := l.compiled[path]; ok && l.symbols[path] == nil {
		l.symbols[path] = pkg.load()
	}
	return l.symbols[path]
}
