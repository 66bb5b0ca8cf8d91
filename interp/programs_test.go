package interp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gokernel/interp"
)

// Each program in testdata/programs stands beside what go run prints for it.
func TestProgramsPrintWhatGoRunPrints(t *testing.T) {
	files, _ := filepath.Glob("testdata/programs/*.go")
	if len(files) == 0 {
		t.Fatal("no programs")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			code, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want, err := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
			if err != nil {
				t.Fatal(err)
			}
			var failure *interp.Error
			got := printed(t, func() { _, failure = newSession(t).try(string(code), nil) }, &os.Stdout)
			if failure != nil || got != string(want) {
				t.Errorf("printed\n%s\nand gave %v; want\n%s", got, failure, want)
			}
		})
	}
}
