package check

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"gokernel/interp/internal/library"
	"gokernel/interp/internal/module"
)

// Notebook holds the names that cells have declared.
type Notebook struct {
	fset    *token.FileSet
	library *library.Library
	pkg     *types.Package // one for all cells, or they could not see each other's unexported fields

	names       map[string]types.Object
	retired     map[string][]types.Object // variables and functions that lost each name, kept for the code that still uses them
	definitions map[types.Object]*definition
	usages      map[types.Object]usage
	facts       map[types.Object]fact
	replaced    []types.Object          // see Stale
	olderTypes  map[string]types.Object // the last that lost each name

	packages map[string]*SourcePackage // by path
	// readPackage, unless it is nil, takes the place of module.Read.
	readPackage func(path string) (*module.Package, error)
	standIns    map[string]*types.Package // for the generic parts of standard packages, by their paths
	code        map[*types.Func]Function  // see Cell.Code
}

// NewNotebook returns a notebook with no names of its own.
func NewNotebook(fset *token.FileSet, lib *library.Library) *Notebook {
	return &Notebook{
		fset: fset, library: lib, pkg: types.NewPackage("main", "main"),
		names: map[string]types.Object{}, retired: map[string][]types.Object{}, definitions: map[types.Object]*definition{},
		usages: map[types.Object]usage{}, facts: map[types.Object]fact{}, olderTypes: map[string]types.Object{},
		packages: map[string]*SourcePackage{}, standIns: map[string]*types.Package{}, code: map[*types.Func]Function{},
	}
}

// Declare gives an object's name to it. It returns the other object that had the name, if any.
func (n *Notebook) Declare(object types.Object) (superseded types.Object) {
	name := object.Name()
	if superseded = n.names[name]; superseded == object {
		return nil
	}
	if _, isType := superseded.(*types.TypeName); isType {
		n.olderTypes[name] = superseded
	}
	n.names[name] = object
	n.retire(superseded)
	delete(n.definitions, superseded)
	delete(n.usages, superseded)
	if superseded != nil {
		n.replaced = append(n.replaced, superseded)
	}
	return superseded
}

// Lookup returns the object with that name, or nil.
func (n *Notebook) Lookup(name string) types.Object { return n.names[name] }

// Delete makes a name undefined.
func (n *Notebook) Delete(name string) {
	if object := n.names[name]; object != nil {
		n.retire(object)
		delete(n.names, name)
		delete(n.definitions, object)
	}
}

// Objects lists everything that has a name, in the order of the names.
func (n *Notebook) Objects() []types.Object {
	return slices.SortedFunc(maps.Values(n.names), byName)
}

// variable returns the object for a top-level variable: an old one, if any has had that name and type.
func (n *Notebook) variable(name string, t types.Type) *types.Var {
	if old, ok := former[*types.Var](n, name, t); ok {
		return old
	}
	return alone(func(pkg *types.Package) *types.Var { return types.NewVar(token.NoPos, pkg, name, t) })
}

// function is like variable.
func (n *Notebook) function(name string, signature *types.Signature) *types.Func {
	if old, ok := former[*types.Func](n, name, signature); ok {
		return old
	}
	return newFunction(name, signature)
}

func newFunction(name string, signature *types.Signature) *types.Func {
	return alone(func(pkg *types.Package) *types.Func { return types.NewFunc(token.NoPos, pkg, name, signature) })
}

func (n *Notebook) retire(object types.Object) {
	switch object.(type) {
	case *types.Var, *types.Func:
		if name := object.Name(); !slices.Contains(n.retired[name], object) {
			n.retired[name] = append(n.retired[name], object)
		}
	}
}

func former[O types.Object](n *Notebook, name string, t types.Type) (old O, found bool) {
	for _, object := range slices.Concat([]types.Object{n.names[name]}, n.retired[name]) {
		if old, ok := object.(O); ok && types.Identical(old.Type(), t) {
			return old, true
		}
	}
	return old, false
}

// alone makes an object in a package of its own, since two with one name can be in use at once, as in y := float64(y).
func alone[O types.Object](create func(*types.Package) O) O {
	pkg := types.NewPackage("main", "main")
	object := create(pkg)
	pkg.Scope().Insert(object)
	return object
}
