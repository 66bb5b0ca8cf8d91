// Package generic holds source code for the standard library's generic functions, which have no compiled
// form. A cell is checked against the real declarations, and these bodies are instantiated and lowered for it.
//
// Each folder has the path of the package that it stands in for, whose documentation applies. Where the
// specification leaves a result open, as it does the order of equal elements after a sort, the code
// calls the compiled library so as to give what go run gives.
package generic

import (
	"embed"
	"io/fs"

	"gokernel/interp/internal/source"
)

//go:embed cmp errors iter maps math slices sync
var sources embed.FS

// Files gives the source that stands in for a standard package's generic functions, if there is any.
func Files(path string) (files []*source.Cell) {
	names, _ := fs.Glob(sources, path+"/*.go") // an import path is never a malformed pattern
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		files = append(files, &source.Cell{File: name, Text: string(text), Hidden: true})
	}
	return files
}
