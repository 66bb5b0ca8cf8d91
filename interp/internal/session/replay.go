package session

import (
	"context"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/module"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// A replayed cell has been compiled and committed, but not run.
type replayed struct {
	*check.Cell
	objects   map[string]types.Object // by name or, inside a function, by line and column
	functions map[string]*rt.Function
}

// replay compiles a session's cells. The caller takes back those in done if anything fails.
func (r *resolver) replay(interrupt context.Context, doc *document, done *[]*check.Cell) error {
	defer r.Names.ReadPackagesFrom(nil)
	for _, c := range doc.Cells {
		packages := map[string]ownPackage{}
		for _, p := range doc.Packages {
			if slices.Contains(c.Packages, p.ID) {
				packages[p.Path] = p
			}
		}
		r.Names.ReadPackagesFrom(func(path string) (*module.Package, error) { return packages[path].source() })
		if err := r.stage(c, doc.Names); err != nil {
			return err
		}
		checked, functions, err := r.compile(interrupt, c)
		if err != nil {
			return fmt.Errorf("the session's cell In[%d] does not compile here: %w", c.Number, err)
		}
		*done = append(*done, checked)
		r.cells[c.ID] = &replayed{checked, r.declare(checked, c.Binds), byLiteral(functions...)}
		for _, p := range checked.Packages() {
			saved := packages[p.Types().Path()]
			r.packages[saved.ID] = p
			if saved.Initialized {
				p.SkipInitialization()
			}
		}
	}
	return nil
}

// stage gives a cell the names that it had. Where it declares one of the session's names, it is also offered
// the notebook's own object, as it would be if it were run: that keeps the notebook's functions working on what is loaded.
func (r *resolver) stage(c cell, names map[string]int) error {
	var lists [2][]types.Object
	for i, binders := range []map[string]int{c.Sees, c.Reuses} {
		for identifier, binder := range binders {
			object, err := r.object(name{Cell: binder, Name: identifier})
			if err != nil {
				return err
			}
			lists[i] = append(lists[i], object)
		}
	}
	visible, reusable := lists[0], lists[1]
	for _, name := range c.Binds {
		own := r.replaying.Before(name)
		if own == nil || names[name] != c.ID || len(r.changed) > 0 { // after a change, that name may not be loaded
			continue
		}
		switch own.(type) {
		case *types.Var, *types.Func:
			reusable = append(reusable, own)
		default:
			if c.Sees[name] == 0 && c.redeclares(own) {
				visible = append(visible, own)
			}
		}
	}
	r.replaying.Stage(visible, reusable)
	return nil
}

// redeclares reports whether the cell would take the name from a type, a constant or an import, and would not just use that.
func (c cell) redeclares(own types.Object) bool {
	if imported, ok := own.(*types.PkgName); ok {
		return c.Imports[own.Name()] == imported.Imported().Path()
	}
	return slices.Contains(c.Defines, own.Name())
}

func (p ownPackage) source() (*module.Package, error) {
	if len(p.Files) == 0 {
		return nil, module.ErrNoModule
	}
	read := &module.Package{GoVersion: p.GoVersion}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		read.Files = append(read.Files, &source.Cell{File: name, Text: p.Files[name]})
	}
	return read, nil
}

func (r *resolver) compile(interrupt context.Context, c cell) (*check.Cell, []*rt.Function, error) {
	checked, err := r.Names.Check(&source.Cell{Number: c.Number, Text: c.Source, Script: c.Script, RepeatFrom: c.RepeatFrom}, interrupt.Done())
	if err != nil {
		return nil, nil, err
	}
	program, err := r.Linker.Compile(checked, func(...any) {}, interrupt.Done())
	if err != nil {
		r.Linker.Discard(checked)
		return nil, nil, err
	}
	r.Journal.Add(checked, r.Names)
	checked.Commit()
	program.Install()
	return checked, program.Functions, nil
}

// declare gives the objects that a cell binds. Those are not the variables whose statements had not finished.
func (r *resolver) declare(checked *check.Cell, binds []string) map[string]types.Object {
	objects := map[string]types.Object{}
	for _, name := range binds {
		objects[name] = r.Names.Lookup(name)
	}
	for _, variable := range slices.Concat(checked.Declared...) {
		if slices.Contains(binds, variable.Name()) {
			r.Journal.Declare(checked, variable)
			objects[variable.Name()] = variable
		}
	}
	for at, local := range checked.LocalTypes() {
		objects[at] = local
	}
	return objects
}
