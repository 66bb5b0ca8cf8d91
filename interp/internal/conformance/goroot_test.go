package conformance

import (
	"flag"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	withSlow = flag.Bool("slow", false, "also run the slowest of Go's tests")
	folders  = flag.String("folders", ". ken", "the folders under GOROOT/test to take programs from")
	limit    = flag.Duration("limit", 30*time.Minute, "how long one of Go's tests may take")
)

// slow are the programs that run many millions of statements.
var slow = []string{"copy.go", "divmod.go", "ken/divconst.go", "ken/modconst.go"}

// outOfScope are the packages through which a program looks at the compiler's and the runtime's workings.
var outOfScope = []string{"unsafe", "runtime", "reflect", "os/exec", "C"}

// Go's tests print what is in the .out file beside them, or nothing. They are read where they lie.
func TestGosOwnPrograms(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	root := filepath.Join(strings.TrimSpace(string(goroot)), "test")
	if _, absent := os.Stat(filepath.Join(root, "ken")); err != nil || absent != nil {
		t.Skip("this Go installation has no test folder")
	}
	var names []string
	for folder := range strings.FieldsSeq(*folders) {
		files, _ := filepath.Glob(filepath.Join(root, folder, "*.go"))
		for _, file := range files {
			if inScope(t, file) {
				names = append(names, filepath.ToSlash(file[len(root)+1:]))
			}
		}
	}
	if !*withSlow {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(slow, name) })
	}
	if len(names) == 0 {
		t.Fatal("no programs")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(root, name)
			want, _ := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
			if got, status := asCell(t, file, *limit); status != 0 || got != string(want) {
				t.Errorf("exit status %d after\n%.600s\nwant\n%.600s", status, got, want)
			}
		})
	}
}

// inScope reports whether a file is a program that is run on its own, and imports nothing out of scope.
func inScope(t *testing.T, file string) bool {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(string(text), "// run\n") {
		return false
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), file, text, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		if slices.Contains(outOfScope, path) || strings.HasPrefix(path, "runtime/") {
			return false
		}
	}
	return true
}
