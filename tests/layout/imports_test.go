// Package layout tests that the project's imports run downward.
package layout

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// layers lists folders from the top down. A package belongs to the longest folder that holds it. It may
// import those of its own layer and of lower ones.
var layers = [][]string{
	{"cmd", "scripts", "tests"},
	{"kernelspec", "kernel"},
	{"magics"},
	{"interp"},
	{"display", "imaging", "nn", "gpumem"},
	{"tensor"},
	{"internal/frontend"},
	{"internal/files"},
	{"internal/compute/tape", "internal/compute/cast"},
	{"internal/compute/engine"},
	{"internal/compute/planner"},
	{"internal/device"},
	{"internal/memory"},
	{"internal/dtype", "internal/dynlib", "internal/lazy", "internal/libpath", "internal/stored", "internal/typo", "internal/units"},
}

// confined gives the only folders that may import each of these modules.
var confined = map[string][]string{
	"github.com/traefik/yaegi": {"interp"},
	"github.com/go-zeromq":     {"cmd", "kernel"},
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// layerOf gives an empty folder for a package that is in no layer.
func layerOf(pkg string) (depth int, folder string) {
	for i, layer := range layers {
		for _, candidate := range layer {
			if within(pkg, candidate) && len(candidate) > len(folder) {
				depth, folder = i, candidate
			}
		}
	}
	return depth, folder
}

// objection says why a package may not have an import, or gives "".
func objection(pkg, imported string) string {
	depth, folder := layerOf(pkg)
	for module, allowed := range confined {
		if within(imported, module) && !slices.Contains(allowed, folder) {
			return fmt.Sprintf("%s imports %s, which is only for %s", pkg, imported, strings.Join(allowed, " and "))
		}
	}
	target, isOurs := strings.CutPrefix(imported, "gokernel/")
	if targetDepth, _ := layerOf(target); isOurs && targetDepth < depth {
		return fmt.Sprintf("%s imports %s, which is above it", pkg, target)
	}
	return ""
}

// objections reads the files for every platform. Tests may import what they like, to drive their package from above.
func objections(t *testing.T, module fs.FS) []string {
	t.Helper()
	found := map[string]bool{}
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		pkg := path.Dir(name)
		if _, folder := layerOf(pkg); folder == "" {
			found[pkg+" is in no layer"] = true
			return nil
		}
		text, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			found[objection(pkg, imported)] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

func TestImportsRunDownward(t *testing.T) {
	if _, err := os.Stat("../../go.mod"); err != nil {
		t.Fatal(err)
	}
	for _, objection := range objections(t, os.DirFS("../..")) {
		t.Error(objection)
	}
}

func TestAWrongImportIsFound(t *testing.T) {
	module := fstest.MapFS{}
	for name, imported := range map[string]string{
		"nn/fine.go":                       "gokernel/tensor",
		"internal/device/cpu/fine.go":      "gokernel/internal/device/op",
		"interp/internal/lower/fine.go":    "github.com/traefik/yaegi/interp",
		"tensor/fine_test.go":              "gokernel/nn",
		"tensor/up_windows.go":             "gokernel/nn",
		"internal/compute/planner/up.go":   "gokernel/internal/compute/engine",
		"magics/yaegi.go":                  "github.com/traefik/yaegi/interp",
		"interp/zmq.go":                    "github.com/go-zeromq/zmq4",
		"internal/compute/unplaced/new.go": "fmt",
	} {
		module[name] = &fstest.MapFile{Data: fmt.Appendf(nil, "package p; import %q", imported)}
	}
	want := []string{
		"internal/compute/planner imports internal/compute/engine, which is above it",
		"internal/compute/unplaced is in no layer",
		"interp imports github.com/go-zeromq/zmq4, which is only for cmd and kernel",
		"magics imports github.com/traefik/yaegi/interp, which is only for interp",
		"tensor imports nn, which is above it",
	}
	if got := objections(t, module); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
