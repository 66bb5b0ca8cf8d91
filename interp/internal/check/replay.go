package check

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/module"
)

// This file is what a session needs in order to check the same cells again, in another notebook.

// Uses lists the notebook's objects that the cell may rely on, with the methods of their types. It precedes Commit.
func (c *Cell) Uses() (used []types.Object) {
	var roots []types.Type
	for name := range c.names {
		if object := c.notebook.names[name]; object != nil {
			used, roots = append(used, object), append(roots, object.Type())
		}
	}
	gotype.Walk(func(named *types.Named) {
		if gotype.InNotebook(named.Obj()) && named.TypeArgs().Len() == 0 {
			for method := range named.Methods() {
				used = append(used, method)
			}
		}
	}, roots...)
	return used
}

// Free lists the cell's names that are predeclared or were imported on first use, and that an older variable would hide. It precedes Commit.
func (c *Cell) Free() (names []string) {
	for name := range c.names {
		_, imports := c.own[name].(*types.PkgName)
		if c.notebook.names[name] == nil && (imports || types.Universe.Lookup(name) != nil) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Own lists what the cell declares, but for its variables and methods.
func (c *Cell) Own() []types.Object { return slices.SortedFunc(maps.Values(c.own), byName) }

func byName(a, b types.Object) int { return strings.Compare(a.Name(), b.Name()) }

// LocalTypes gives the types that are declared inside the cell's functions and blocks, by line and column.
func (c *Cell) LocalTypes() map[string]*types.TypeName {
	found := map[string]*types.TypeName{}
	for _, object := range c.Info.Defs {
		if local, ok := object.(*types.TypeName); ok {
			if named, ok := local.Type().(*types.Named); ok && named.Obj() == local {
				at := c.Fset.Position(local.Pos())
				found[fmt.Sprintf("%d:%d", at.Line, at.Column)] = local
			}
		}
	}
	return found
}

// Packages lists those from source that the cell's imports lead to.
func (c *Cell) Packages() (packages []*SourcePackage) {
	for _, path := range slices.Sorted(maps.Keys(c.loaded)) {
		packages = append(packages, c.loaded[path])
	}
	return packages
}

// Types is the checked package.
func (p *SourcePackage) Types() *types.Package { return p.types }

// Source is the package as it was read.
func (p *SourcePackage) Source() module.Package {
	return module.Package{GoVersion: p.goVersion, Files: p.files}
}

// Initializers are the functions that give its variables their first values, and its init functions.
func (p *SourcePackage) Initializers() []*types.Func { return p.initializers }

// Initialized reports whether its initialisers have run to their end.
func (p *SourcePackage) Initialized() bool { return p.initialized }

// SkipInitialization is for a package whose variables get their values in another way.
func (p *SourcePackage) SkipInitialization() { p.initialized = true }

// ReadPackagesFrom gives imports another source than the module around the notebook, until it is called with nil.
func (n *Notebook) ReadPackagesFrom(read func(path string) (*module.Package, error)) {
	n.readPackage = read
}

// Variables lists all that there have been, in the order of their names, whether or not they still have those.
func (n *Notebook) Variables() (variables []*types.Var) {
	objects := slices.Concat(slices.Collect(maps.Values(n.retired))...)
	objects = slices.DeleteFunc(objects, func(o types.Object) bool { return n.names[o.Name()] == o })
	for _, object := range slices.SortedStableFunc(slices.Values(append(objects, n.Objects()...)), byName) {
		if variable, ok := object.(*types.Var); ok {
			variables = append(variables, variable)
		}
	}
	return variables
}

// Bindings are what names and import paths mean at one moment.
type Bindings struct {
	names       map[string]types.Object
	definitions map[types.Object]*definition
	usages      map[types.Object]usage
	packages    map[string]*SourcePackage
}

// Bindings gives the present ones.
func (n *Notebook) Bindings() Bindings {
	return Bindings{maps.Clone(n.names), maps.Clone(n.definitions), maps.Clone(n.usages), maps.Clone(n.packages)}
}

// Rebind gives some paths, and all names but the kept ones, their older meanings. It returns the older objects that have lost their names.
func (n *Notebook) Rebind(older Bindings, kept map[string]bool, paths []string) (superseded []types.Object) {
	for name := range n.names {
		if !kept[name] {
			n.Delete(name)
		}
	}
	for name, object := range older.names {
		switch {
		case !kept[name]:
			n.names[name] = object
			if d := older.definitions[object]; d != nil {
				n.definitions[object] = d
			}
			if u, ok := older.usages[object]; ok {
				n.usages[object] = u
			}
		case n.names[name] != object:
			superseded = append(superseded, object)
		}
	}
	for _, path := range paths {
		if delete(n.packages, path); older.packages[path] != nil {
			n.packages[path] = older.packages[path]
		}
	}
	n.replaced = slices.Clone(superseded)
	return superseded
}
