// Package library holds the compiled packages that cells can import: their types for the checker,
// from embedded export data, and their values for the interpreter. No Go toolchain is needed at run time.
//
// The packages are listed in gen/packages.go. After changing that list, or what a bundled package
// exports, documents or declares in a directive, run go generate here.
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
	"slices"

	"golang.org/x/tools/go/gcexportdata"

	"gokernel/interp/internal/library/omitted"
)

var (
	//go:embed standard.zip
	standardExports []byte
	//go:embed bundled.zip
	bundledExports []byte
	//go:embed gonum.zip
	gonumExports []byte
	//go:embed system.zip
	systemExports []byte
)

// groups pairs each generated table with its export data.
var groups = []struct {
	packages map[string]compiled
	exports  []byte
}{{standard, standardExports}, {bundled, bundledExports}, {gonum, gonumExports}, {system, systemExports}}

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
	index    typeIndex
}

// New returns a library that has imported nothing yet.
func New(fset *token.FileSet) *Library {
	l := &Library{
		fset:     fset,
		compiled: map[string]compiled{},
		imported: map[string]*types.Package{},
		symbols:  map[string]symbols{},
		index:    typeIndex{named: map[string]reflect.Type{}, seen: map[reflect.Type]bool{}},
	}
	for _, group := range groups {
		maps.Copy(l.compiled, group.packages)
	}
	return l
}

// Import implements types.Importer.
func (l *Library) Import(path string) (*types.Package, error) {
	if pkg := l.imported[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	for _, group := range groups {
		if _, ok := group.packages[path]; ok {
			return l.read(path, group.exports)
		}
	}
	if reason := omitted.Reason(path); reason != "" {
		return nil, fmt.Errorf("package %q is not built into the kernel: %s", path, reason)
	}
	return nil, fmt.Errorf("package %q is not built into the kernel", path)
}

func (l *Library) read(path string, exports []byte) (*types.Package, error) {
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

// Packages yields the import path and the name of each package, in no order.
func (l *Library) Packages(yield func(path, name string) bool) {
	for path, pkg := range l.compiled {
		if !yield(path, pkg.name) {
			return
		}
	}
}

// PathsOf lists the import paths of the packages with that name.
func (l *Library) PathsOf(name string) (paths []string) {
	for path, pkg := range l.compiled {
		if pkg.name == name {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// PathOf gives the import path of the only package with that name.
func (l *Library) PathOf(name string) (path string, ok bool) {
	if paths := l.PathsOf(name); len(paths) == 1 {
		return paths[0], true
	}
	return "", false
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
