// Api writes the export data of a module's public packages to standard output, as a zip. Its test
// compares today's with that of the release, which scripts/freeze-release.sh has stored.
//
// Usage: api MODULE_FOLDER
package main

import (
	"archive/zip"
	"go/token"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: api MODULE_FOLDER")
	}
	if err := export(os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func export(w io.Writer, folder string) error {
	loaded, err := packages.Load(&packages.Config{Dir: folder, Mode: packages.NeedName | packages.NeedTypes | packages.NeedFiles}, "./...")
	if err != nil {
		return err
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	archive := zip.NewWriter(w)
	for _, pkg := range loaded {
		if pkg.Name == "main" || len(pkg.GoFiles) == 0 || isInternal(pkg.PkgPath) {
			continue
		}
		if len(pkg.Errors) > 0 {
			return pkg.Errors[0]
		}
		entry, err := archive.Create(pkg.PkgPath)
		if err != nil {
			return err
		}
		// An empty file set leaves out positions, and with them this machine's paths.
		if err := gcexportdata.Write(entry, token.NewFileSet(), pkg.Types); err != nil {
			return err
		}
	}
	return archive.Close()
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }
