package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

func (c *checker) resolveImports() {
	importer := &loader{Notebook: c.notebook, current: c.loaded}
	for _, spec := range c.imports {
		pkg, err := importer.Import(importPath(spec))
		if err != nil {
			c.brokenImport = importer.failure
			c.reject(spec.Path.Pos(), "%v", err)
			continue
		}
		name := pkg.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		switch name {
		case ".":
			c.reject(spec.Pos(), "dot imports are not supported in cells")
		case "_":
		default:
			c.own[name] = c.packageName(name, pkg)
		}
	}
	if len(c.loaded) > 0 {
		c.followReloads()
	}
}

// followReloads gives earlier imports the packages that this cell's imports have read again.
func (c *checker) followReloads() {
	for name, object := range c.notebook.names {
		if imported, ok := object.(*types.PkgName); ok && c.own[name] == nil {
			if p := c.loaded[imported.Imported().Path()]; p != nil {
				c.own[name] = c.packageName(name, p.types)
			}
		}
	}
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

// importOnFirstUse imports the package that an undefined qualifier names, if only one has that name.
func (c *checker) importOnFirstUse(name string) types.Object {
	if !c.qualifiers[name] {
		return nil
	}
	path, ok := c.notebook.library.PathOf(name)
	if !ok {
		return nil
	}
	pkg, err := c.notebook.library.Import(path)
	if err != nil {
		return nil
	}
	c.own[name] = c.packageName(name, pkg)
	return c.own[name]
}

func (c *checker) packageName(name string, pkg *types.Package) *types.PkgName {
	if old, ok := c.notebook.names[name].(*types.PkgName); ok && old.Imported() == pkg {
		return old
	}
	return types.NewPkgName(token.NoPos, c.Package, name, pkg)
}
