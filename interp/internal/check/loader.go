package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"gokernel/interp/internal/library/omitted"
	"gokernel/interp/internal/module"
	"gokernel/interp/internal/source"
)

// A loader serves the imports of one cell. It reads each package that is not built in once, and checks it
// again only if it, or something that it imports, has been edited.
type loader struct {
	*Notebook
	current map[string]*SourcePackage // nil while the package's own imports are being loaded
	// failure is the first error in a package's source, which says more than that an importer of it is broken.
	failure *source.CompileError
}

// Import implements types.Importer.
func (l *loader) Import(path string) (*types.Package, error) {
	compiled, notBuiltIn := l.library.Import(path)
	if notBuiltIn == nil {
		return compiled, nil
	}
	if build.IsLocalImport(path) || filepath.IsAbs(path) || filepath.Ext(path) == ".go" && module.IsAtHand(path) {
		return nil, fmt.Errorf("%q is a place on disk, and Go imports a package by its module's name. %s", path, module.HowToImport(path))
	}
	p, err := l.load(path)
	if errors.Is(err, module.ErrNoModule) && module.IsAtHand(path) {
		return nil, fmt.Errorf("%w, and the notebook is in no module. %s", notBuiltIn, module.HowToImport(path))
	}
	if errors.Is(err, module.ErrNoModule) || errors.Is(err, module.ErrStandard) || err != nil && omitted.Reason(path) != "" {
		err = notBuiltIn
	}
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, l.meantImport(path))
	}
	return p.types, nil
}

func (l *loader) load(path string) (p *SourcePackage, err error) {
	if known, seen := l.current[path]; known != nil {
		return known, nil
	} else if seen {
		return nil, fmt.Errorf("import cycle not allowed: %q imports itself", path)
	}
	l.current[path] = nil
	defer func() {
		if l.current[path] = p; p == nil {
			delete(l.current, path)
		}
	}()
	readPackage := l.readPackage
	if readPackage == nil {
		readPackage = module.Read
	}
	read, err := readPackage(path)
	if err != nil {
		return nil, err
	}
	if old := l.packages[path]; old != nil && l.upToDate(old, read.Files) {
		return old, nil
	}
	if p, err = l.checkPackage(path, read.GoVersion, read.Files, l); err != nil {
		if l.failure == nil {
			errors.As(err, &l.failure)
		}
		return nil, err
	}
	for _, imported := range p.types.Imports() {
		if dependency := l.current[imported.Path()]; dependency != nil {
			p.imports = append(p.imports, dependency)
		}
	}
	return p, nil
}

func (l *loader) upToDate(p *SourcePackage, files []*source.Cell) bool {
	return slices.EqualFunc(p.files, files, func(a, b *source.Cell) bool { return *a == *b }) &&
		!slices.ContainsFunc(p.imports, func(old *SourcePackage) bool {
			now, _ := l.load(old.types.Path()) // checking p again will report an error
			return now != old
		})
}

// initializations calls the initialisers of the packages that the cell imports or uses, unless those have
// run to their end before. These are the cell's first statements.
func (c *checker) initializations() (calls []ast.Stmt) {
	visited := map[*SourcePackage]bool{}
	var visit func(*SourcePackage)
	visit = func(p *SourcePackage) {
		if p == nil || p.initialized || visited[p] {
			return
		}
		visited[p] = true
		for _, imported := range p.imports {
			visit(imported)
		}
		for _, initializer := range p.initializers {
			c.hoisted[initializer.Name()] = initializer
			calls = append(calls, &ast.ExprStmt{X: c.call(initializer, c.importPos(p))})
		}
		if len(p.initializers) > 0 {
			c.initializes[len(calls)-1] = p
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.loaded)) {
		visit(c.loaded[path])
	}
	for _, name := range slices.Sorted(maps.Keys(c.qualifiers)) {
		if imported, ok := c.notebook.names[name].(*types.PkgName); ok && c.own[name] == nil {
			visit(c.notebook.packages[imported.Imported().Path()])
		}
	}
	return calls
}

func (c *checker) importPos(p *SourcePackage) token.Pos {
	for _, spec := range c.imports {
		if importPath(spec) == p.types.Path() {
			return spec.Pos()
		}
	}
	return c.body.Pos()
}

// Finished notes that a statement has run to its end.
func (c *Cell) Finished(statement int) {
	if p := c.initializes[statement]; p != nil {
		p.initialized = true
	}
}

// PackageVariables lists the variables of the packages that have been imported from source.
func (n *Notebook) PackageVariables() (variables []*types.Var) {
	for _, path := range slices.Sorted(maps.Keys(n.packages)) {
		variables = append(variables, n.packages[path].variables()...)
	}
	return variables
}

// replacePackages commits the cell's imports, and returns the variables of the versions that they replace.
func (c *Cell) replacePackages() (superseded []types.Object) {
	for _, path := range slices.Sorted(maps.Keys(c.loaded)) {
		p := c.loaded[path]
		if old := c.notebook.packages[path]; old != nil && old != p {
			c.Reloaded = append(c.Reloaded, p.types)
			for _, variable := range old.variables() {
				superseded = append(superseded, variable)
			}
		}
		c.notebook.packages[path] = p
	}
	return superseded
}
