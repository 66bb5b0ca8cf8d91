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
		for _, name := range c.Free {
			if _, isImport := r.Names.Lookup(name).(*types.PkgName); !isImport {
				r.Names.Delete(name)
			}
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
	checked, err := r.Names.Check(&source.Cell{Number: c.Number, Text: c.Source}, interrupt.Done())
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

// declare names the variables whose statements had finished, and gives the cell's objects.
func (r *resolver) declare(checked *check.Cell, binds []string) map[string]types.Object {
	for _, variable := range slices.Concat(checked.Declared...) {
		if slices.Contains(binds, variable.Name()) {
			r.Journal.Declare(checked, variable, r.Names)
			r.Names.Declare(variable)
		}
	}
	objects := map[string]types.Object{}
	for _, name := range binds {
		objects[name] = r.Names.Lookup(name)
	}
	for at, local := range checked.LocalTypes() {
		objects[at] = local
	}
	return objects
}
