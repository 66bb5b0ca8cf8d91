package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// traitsSource is the Go for the tables of what compiled functions do with tensors.
func traitsSource() ([]byte, error) {
	loaded, err := bundled.load(packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo)
	if err != nil {
		return nil, err
	}
	var standard, functions strings.Builder
	for _, path := range slices.Sorted(maps.Keys(standardDirectives)) {
		fmt.Fprintf(&standard, "%q: %s,\n", path, directives[standardDirectives[path]].trait)
	}
	for _, pkg := range loaded {
		traits, err := traitsIn(pkg.Fset, pkg.Syntax, pkg.TypesInfo)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(traits)) {
			fmt.Fprintf(&functions, "%q: %s,\n", name, strings.Join(traits[name], " | "))
		}
	}
	return goSource("", fmt.Sprintf("var packageTraits = map[string]Trait{\n%s}\n\nvar functionTraits = map[string]Trait{\n%s}\n", &standard, &functions))
}
