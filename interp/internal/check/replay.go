package check

import (
	"fmt"
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/module"
)

// This file is what a session needs in order to check the same cells again, in another notebook.

// Sees lists the notebook's objects that the cell has found by their names, or whose names it takes. It precedes Commit.
func (c *Cell) Sees() (seen []types.Object) {
	for name := range c.names {
		if object := c.notebook.names[name]; object != nil {
			seen = append(seen, object)
		}
	}
	for name := range c.own {
		if object := c.notebook.names[name]; object != nil && !c.names[name] { // an import that follows a reload
			seen = append(seen, object)
		}
	}
	return seen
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

// A Replay checks older cells again, each among the names that it had then.
type Replay struct {
	notebook *Notebook
	before   Notebook
}

// Replay begins one. It must either End, or be taken back by an earlier Checkpoint.
func (n *Notebook) Replay() *Replay {
	r := &Replay{n, *n}
	r.before.definitions, r.before.usages, r.before.packages = maps.Clone(n.definitions), maps.Clone(n.usages), maps.Clone(n.packages)
	return r
}

// Before gives what a name meant before the replay, or nil.
func (r *Replay) Before(name string) types.Object { return r.before.names[name] }

// Stage gives the next cell just these names. If it declares a variable or a function like one of the reusable, it gets that.
func (r *Replay) Stage(visible, reusable []types.Object) {
	n := r.notebook
	maps.Copy(r.before.definitions, n.definitions)
	maps.Copy(r.before.usages, n.usages)
	n.names, n.retired, n.definitions = map[string]types.Object{}, map[string][]types.Object{}, map[types.Object]*definition{}
	for _, object := range visible {
		n.names[object.Name()] = object
		if d := r.before.definitions[object]; d != nil {
			n.definitions[object] = d
		}
	}
	for _, object := range reusable {
		n.retire(object)
	}
}

// End gives the notebook its own names again, and then the loaded ones. Of all that the cells have declared, the rest
// stay without names. The paths go back to the packages that they had. It returns the objects that have lost their names.
func (r *Replay) End(declared, loaded []types.Object, paths []string) (superseded []types.Object) {
	n := r.notebook
	r.Stage(slices.Collect(maps.Values(r.before.names)), nil)
	n.retired, n.olderTypes, n.replaced, n.usages = r.before.retired, r.before.olderTypes, nil, r.before.usages
	for _, object := range loaded {
		if old := n.Declare(object); old != nil {
			superseded = append(superseded, old)
		}
		if d := r.before.definitions[object]; d != nil {
			n.definitions[object] = d
		}
	}
	for _, object := range declared {
		n.retire(object)
	}
	for _, path := range paths {
		delete(n.packages, path)
		if older := r.before.packages[path]; older != nil {
			n.packages[path] = older
		}
	}
	return superseded
}

// IsCurrent reports whether a function that was compiled on demand would get the same code now.
func (n *Notebook) IsCurrent(f Function) bool {
	latest, known := n.code[f.Object]
	return known && (latest.Decl == f.Decl || nodeText(latest.Decl) == nodeText(f.Decl) && slices.Equal(latest.outside(), f.outside()))
}

// outside lists the uses of the notebook's names in a function.
func (f Function) outside() (used []types.Object) {
	for node := range ast.Preorder(f.Decl) {
		name, _ := node.(*ast.Ident)
		if object := f.Info.Uses[name]; object != nil && gotype.InNotebook(object) && object.Parent() == object.Pkg().Scope() {
			used = append(used, object)
		}
	}
	return used
}

func nodeText(f *ast.FuncDecl) string {
	var text strings.Builder
	for _, node := range []ast.Node{f.Type, f.Body} { // the name is a hidden one, which counts the cell's functions
		_ = printer.Fprint(&text, token.NewFileSet(), node)
	}
	return text.String()
}
