package session

import (
	"cmp"
	"go/types"
	"maps"
	"slices"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/source"
)

// A Journal knows what each cell needs of those before it. The zero Journal is not ready for use.
type Journal struct {
	entries map[*source.Cell]*entry
	// binders has the cell that first declared each object, or gave a method its signature. To declare
	// the same again changes nothing, so a cell that is run many times is needed at most twice.
	binders    map[types.Object]*entry
	signatures map[*types.Func]*types.Signature
	coders     map[*types.Func]*entry // the latest to give each function its code
	places     map[*types.TypeName]string
	packages   map[*types.Package]*journalPackage
}

// An entry is a cell that has been committed.
type entry struct {
	cell
	needs     []*entry
	functions []*types.Func  // that it uses or declares, and whose latest code it therefore needs
	types     []*types.Named // that it declares, likewise for their methods
}

type journalPackage struct {
	id     int
	loader *entry
	*check.SourcePackage
}

// NewJournal returns an empty journal.
func NewJournal() *Journal {
	return &Journal{
		entries: map[*source.Cell]*entry{}, binders: map[types.Object]*entry{}, signatures: map[*types.Func]*types.Signature{},
		coders: map[*types.Func]*entry{}, places: map[*types.TypeName]string{}, packages: map[*types.Package]*journalPackage{},
	}
}

// Add precedes a cell's Commit.
func (j *Journal) Add(c *check.Cell, names *check.Notebook) {
	e := &entry{cell: cell{ID: len(j.entries) + 1, Number: c.Source.Number, Source: c.Source.Text, Sees: map[string]int{}, Reuses: map[string]int{}, Imports: map[string]string{}}}
	e.Script, e.RepeatFrom = c.Source.Script, c.Source.RepeatFrom
	j.entries[c.Source] = e
	var seen []types.Type
	for _, object := range c.Sees() {
		e.Sees[object.Name()], seen = j.use(e, object), append(seen, object.Type())
	}
	gotype.Walk(func(named *types.Named) {
		if gotype.InNotebook(named.Obj()) && named.TypeArgs().Len() == 0 {
			for method := range named.Methods() {
				j.use(e, method)
			}
		}
	}, seen...)
	own := c.Own()
	for _, object := range own {
		j.bind(e, object)
	}
	for _, variable := range slices.Concat(c.Declared...) {
		own = append(own, variable)
	}
	for _, object := range own {
		if binder := j.binders[object]; binder != nil && binder != e && names.Lookup(object.Name()) != object {
			e.Reuses[object.Name()] = j.use(e, object)
		}
	}
	for _, f := range c.Functions {
		if signature := f.Object.Signature(); signature.Recv() != nil && signature != j.signatures[f.Object] {
			e.need(j.coders[f.Object]) // earlier callers keep that code
			j.binders[f.Object], j.signatures[f.Object] = e, signature
		}
		j.coders[f.Object], e.functions = e, append(e.functions, f.Object)
	}
	for at, local := range c.LocalTypes() {
		j.binders[local], j.places[local] = e, at
	}
	for _, p := range c.Packages() {
		if j.packages[p.Types()] == nil {
			j.packages[p.Types()] = &journalPackage{len(j.packages) + 1, e, p}
		}
		e.Packages = append(e.Packages, j.packages[p.Types()].id)
		e.need(j.packages[p.Types()].loader)
	}
}

// use notes that an entry relies on an object, and gives the id of its binder. A method that is new has none yet.
func (j *Journal) use(e *entry, object types.Object) int {
	binder := j.binders[object]
	if binder == nil {
		return 0
	}
	e.need(binder)
	if f, ok := object.(*types.Func); ok {
		e.functions = append(e.functions, f)
	}
	return binder.ID
}

// Declare follows the statement that declares a cell's variable.
func (j *Journal) Declare(c *check.Cell, variable *types.Var) {
	if e := j.entries[c.Source]; e != nil {
		j.bind(e, variable)
	}
}

func (j *Journal) bind(e *entry, object types.Object) {
	if j.binders[object] != nil {
		return
	}
	j.binders[object], e.Binds = e, append(e.Binds, object.Name())
	switch object := object.(type) {
	case *types.PkgName:
		e.Imports[object.Name()] = object.Imported().Path()
	case *types.TypeName, *types.Const:
		e.Defines = append(e.Defines, object.Name())
	}
	if named, ok := object.Type().(*types.Named); ok && named.Obj() == object {
		e.types = append(e.types, named)
	}
}

func (e *entry) need(other *entry) {
	if other != nil && other != e && !slices.Contains(e.needs, other) {
		e.needs = append(e.needs, other)
	}
}

// Checkpoint returns a function that takes back all that is added after it.
func (j *Journal) Checkpoint() (takeBack func()) {
	saved := Journal{
		maps.Clone(j.entries), maps.Clone(j.binders), maps.Clone(j.signatures),
		maps.Clone(j.coders), maps.Clone(j.places), maps.Clone(j.packages),
	}
	return func() { *j = saved }
}

// cells gives some entries and all that they need, in their order.
func (j *Journal) cells(wanted map[*entry]bool) (cells []cell) {
	queue := slices.Collect(maps.Keys(wanted))
	add := func(e *entry) {
		if e != nil && !wanted[e] {
			wanted[e], queue = true, append(queue, e)
		}
	}
	for i := 0; i < len(queue); i++ {
		e := queue[i]
		for _, other := range e.needs {
			add(other)
		}
		for _, f := range e.functions {
			add(j.coders[f])
		}
		for _, named := range e.types {
			for method := range named.Methods() {
				add(j.coders[method])
			}
		}
		cells = append(cells, e.cell)
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.ID, b.ID) })
	return cells
}

// packagesOf gives the packages that the cells import.
func (j *Journal) packagesOf(cells []cell) (packages []ownPackage) {
	for _, p := range j.packages {
		if !slices.ContainsFunc(cells, func(c cell) bool { return slices.Contains(c.Packages, p.id) }) {
			continue
		}
		packages = append(packages, ownPackage{
			ID: p.id, Path: p.Types().Path(), GoVersion: p.Source().GoVersion, Files: texts(p.Source().Files), Initialized: p.Initialized(),
		})
	}
	slices.SortFunc(packages, func(a, b ownPackage) int { return cmp.Compare(a.ID, b.ID) })
	return packages
}

func texts(files []*source.Cell) map[string]string {
	byName := map[string]string{}
	for _, file := range files {
		byName[file.File] = file.Text
	}
	return byName
}
