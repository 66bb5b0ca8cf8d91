package library

import (
	"go/token"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
)

func exportedAPI(pkg *types.Package) (lines []string) {
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		lines = append(lines, types.ObjectString(object, nil))
		if named, ok := object.Type().(*types.Named); ok {
			for method := range named.Methods() {
				if method.Exported() {
					lines = append(lines, types.ObjectString(method, nil))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func TestTheBundledExportDataIsCurrent(t *testing.T) {
	l := New(token.NewFileSet())
	for path := range bundled {
		loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, path)
		if err != nil {
			t.Fatal(err)
		}
		embedded, err := l.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(exportedAPI(embedded), exportedAPI(loaded[0].Types)) {
			t.Errorf("%s has changed; run go generate ./interp/internal/library", path)
		}
	}
}

func TestEveryPackageImports(t *testing.T) {
	l := New(token.NewFileSet())
	for path, pkg := range l.compiled {
		if imported, err := l.Import(path); err != nil || imported.Name() != pkg.name {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestATypeThatCannotBeNamedIsFound(t *testing.T) {
	l := New(token.NewFileSet())
	binary, err := l.Import("encoding/binary")
	if err != nil {
		t.Fatal(err)
	}
	found, ok := l.Type(binary.Scope().Lookup("LittleEndian").Type().(*types.Named))
	if !ok || found.String() != "binary.littleEndian" {
		t.Errorf("got %v", found)
	}
}
