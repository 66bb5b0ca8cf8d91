package session

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/module"
	"gokernel/interp/internal/rt"
)

// A ChangedPackageError says that some names were not loaded, although the rest were.
type ChangedPackageError struct {
	Packages, Names []string
}

func (e *ChangedPackageError) Error() string {
	return fmt.Sprintf("the package %s has changed or gone since the session was saved, so these were not loaded: %s. All else was. "+
		"Make them again, or put the old package back and load once more", strings.Join(e.Packages, " and "), strings.Join(e.Names, ", "))
}

// changedPackages gives the paths of those whose latest version in the session is not what an import would read now.
func changedPackages(doc *document) (paths []string) {
	latest := map[string]ownPackage{}
	for _, p := range doc.Packages {
		latest[p.Path] = p
	}
	for _, path := range slices.Sorted(maps.Keys(latest)) {
		if now, err := module.Read(path); err != nil || !maps.Equal(texts(now.Files), latest[path].Files) {
			paths = append(paths, path)
		}
	}
	return paths
}

// A dependence finds what needs some packages: by its type, by its code, or by what it refers to.
type dependence struct {
	*decoder
	paths     []string
	variables map[unsafe.Pointer]*loadedObject
}

// dependence takes a package to have changed too if one of its variables needs one that has. An import then initialises it afresh.
func (d *decoder) dependence() *dependence {
	variables := map[unsafe.Pointer]*loadedObject{}
	for _, o := range d.objects {
		if o.variable != nil {
			variables[o.start] = o
		}
	}
	found := &dependence{d, slices.Clone(d.changed), variables}
	for more := true; more; {
		more = false
		for _, o := range d.objects {
			if v := o.variable; v != nil && !gotype.InNotebook(v) && !slices.Contains(found.paths, v.Pkg().Path()) && found.ofName(v) {
				found.paths, more = append(found.paths, v.Pkg().Path()), true
			}
		}
	}
	return found
}

func (d *dependence) ofPackage(pkg *types.Package) bool {
	return pkg != nil && (slices.Contains(d.paths, pkg.Path()) || d.Journal.packages[pkg] != nil && slices.ContainsFunc(pkg.Imports(), d.ofPackage))
}

func (d *dependence) ofName(object types.Object) bool {
	if imported, ok := object.(*types.PkgName); ok {
		return d.ofPackage(imported.Imported())
	}
	queue := []any{object.Type()}
	if memory, ok := d.Linker.Existing(object); ok {
		queue = append(queue, d.held(memory))
	}
	return d.ofPackage(object.Pkg()) || d.ofAny(queue)
}

// held gives the object of a variable, or the code of a declared function.
func (d *dependence) held(memory reflect.Value) any {
	if o := d.variables[addressOf(memory)]; o != nil {
		return o
	}
	if memory.Kind() == reflect.Func && rt.ClosureOf(memory) != nil {
		return rt.ClosureOf(memory).Function
	}
	return nil
}

func (d *dependence) ofAny(queue []any) (depends bool) {
	for seen := map[any]bool{nil: true}; len(queue) > 0 && !depends; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		switch item := queue[0].(type) {
		case *loadedObject:
			depends = item.variable != nil && d.ofPackage(item.variable.Pkg())
			queue = appendAll(appendAll(queue, item.refers), item.types)
			if item.closure != nil {
				queue = append(queue, item.closure.Function)
			}
		case *rt.Function:
			depends = d.ofFile(item.Cell.File)
			queue = appendAll(appendAll(queue, item.Mentions.Functions), item.Mentions.Boxed)
			for _, memory := range item.Mentions.Variables {
				queue = append(queue, d.held(memory))
			}
		case types.Type:
			gotype.Walk(func(named *types.Named) {
				depends = depends || d.ofPackage(named.Obj().Pkg())
				for _, code := range d.Linker.Methods(named) {
					queue = append(queue, d.held(code))
				}
			}, item)
		}
	}
	return depends
}

func (d *dependence) ofFile(file string) bool {
	for _, p := range d.packages {
		pkg := p.Types()
		if name, ok := strings.CutPrefix(file, pkg.Path()+"/"); ok && !strings.Contains(name, "/") && d.ofPackage(pkg) {
			return true
		}
	}
	return false
}

func appendAll[T any](list []any, items []T) []any {
	for _, item := range items {
		list = append(list, item)
	}
	return list
}
