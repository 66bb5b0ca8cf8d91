package main

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"gokernel/interp/internal/library/omitted"
)

// A group is packages that share their generated files, so that a change to one group leaves the others' alone.
type group struct {
	name       string
	patterns   []string
	constraint string // on the platforms that the symbols exist on
}

var bundled = group{name: "bundled", patterns: []string{"gokernel/display", "gokernel/gpumem", "gokernel/imaging", "gokernel/nn", "gokernel/tensor"}}

// A package belongs to the first group that matches it.
var groups = []group{
	bundled,
	{name: "system", patterns: []string{"syscall"}, constraint: "linux && amd64"},
	{name: "standard", patterns: []string{"std"}},
	{name: "gonum", patterns: slices.Concat(
		under("gonum.org/v1/gonum/", `floats floats/scalar mat optimize optimize/convex/lp optimize/functions
			stat stat/combin stat/distmv stat/distuv`),
		[]string{"gonum.org/v1/plot"},
		under("gonum.org/v1/plot/", `font palette palette/brewer palette/moreland plotter plotutil text
			vg vg/draw vg/vgeps vg/vgimg vg/vgpdf vg/vgsvg`),
	)},
}

func under(root, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, root+name)
	}
	return paths
}

// load returns the group's public packages, in the order of their paths.
func (g group) load(mode packages.LoadMode) ([]*packages.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | mode}, g.patterns...)
	if err != nil {
		return nil, err
	}
	loaded = slices.DeleteFunc(loaded, func(pkg *packages.Package) bool { return !offered(pkg.PkgPath) })
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, pkg.Errors[0]
		}
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	return loaded, nil
}

func offered(path string) bool {
	elements := strings.Split(path, "/")
	return !slices.Contains(elements, "internal") && !slices.Contains(elements, "vendor") && omitted.Reason(path) == ""
}
