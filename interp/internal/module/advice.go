package module

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// IsAtHand reports whether an import's path is that of a Go file, or of a folder of them, in the working directory.
func IsAtHand(path string) bool {
	inside, _ := filepath.Glob(filepath.Join(path, "*.go")) // an odd path matches nothing
	return len(inside) > 0 || exists(strings.TrimSuffix(path, ".go")+".go")
}

// HowToImport tells someone who has named a folder or a file in an import what to write.
func HowToImport(place string) string {
	place = strings.TrimSuffix(filepath.Clean(place), ".go")
	file := place + ".go"
	if exists(place) && !exists(file) { // a folder
		file = filepath.Join(place, "FILE.go")
	}
	run := "To run a loose file as a cell, write %run " + file
	place, _ = filepath.Abs(place) // which gives "." a name
	if path := importPathOf(place); path != "" {
		return fmt.Sprintf("With the go.mod that is there, import a folder as %q. %s", path, run)
	}
	return fmt.Sprintf(`Put a file go.mod with the lines "module lab" and "go 1.26" beside the package's folder, and import %q. %s`,
		"lab/"+filepath.Base(place), run)
}

// importPathOf gives "" for a folder outside the module around the working directory.
func importPathOf(folder string) string {
	name := nearest("go.mod")
	file, err := parse(name, modfile.ParseLax)
	if err != nil || file.Module == nil {
		return ""
	}
	inside, err := filepath.Rel(filepath.Dir(name), folder)
	if err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	return filepath.Join(file.Module.Mod.Path, inside)
}
