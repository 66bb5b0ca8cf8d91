package check

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"

	"gokernel/interp/internal/gotype"
)

var (
	word          = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	missingMethod = regexp.MustCompile(`type \*?([\pL\pN_]+)\S* has no field or method ([\pL\pN_]+)`)
)

// withOutdated explains a message that comes of a redefined type, and would otherwise say that a T is not a T.
func (c *checker) withOutdated(message string) string {
	words := word.FindAllString(message, -1)
	for _, name := range words {
		object := c.notebook.names[name]
		if _, isImport := object.(*types.PkgName); isImport || object == nil || c.own[name] != nil && c.own[name] != object {
			continue
		}
		var old *types.TypeName
		gotype.Walk(func(named *types.Named) {
			if old == nil && slices.Contains(words, named.Obj().Name()) && c.isOutdated(named.Obj()) {
				old = named.Obj()
			}
		}, object.Type())
		if old != nil {
			return fmt.Sprintf("%s; %s was made with an older version of the type %s, so run the cell that makes %[2]s again", message, name, old.Name())
		}
	}
	if match := missingMethod.FindStringSubmatch(message); match != nil && c.olderVersionHas(match[1], match[2]) {
		return fmt.Sprintf("%s; an older version of %s had that method, so run the cell that declares it again", message, match[1])
	}
	return message
}

func (c *checker) isOutdated(name *types.TypeName) bool {
	if !gotype.Interpreted(name) || name.Parent() != name.Pkg().Scope() {
		return false
	}
	if gotype.InNotebook(name) {
		return c.lookup(name.Name()) != name
	}
	latest := c.loaded[name.Pkg().Path()]
	if latest == nil {
		latest = c.notebook.packages[name.Pkg().Path()]
	}
	return latest != nil && latest.types != name.Pkg()
}

func (c *checker) olderVersionHas(typeName, method string) bool {
	return slices.ContainsFunc([]types.Object{c.notebook.olderTypes[typeName], c.notebook.names[typeName]}, func(old types.Object) bool {
		if old == nil {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(old.Type(), true, c.Package, method)
		_, isMethod := found.(*types.Func)
		return isMethod
	})
}
