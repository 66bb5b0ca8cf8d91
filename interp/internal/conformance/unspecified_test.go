package conformance

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWhatTheSpecificationLeavesOpenIsAsInGoRun(t *testing.T) {
	file, err := filepath.Abs("testdata/unspecified.go")
	if err != nil {
		t.Fatal(err)
	}
	want, err := exec.Command("go", "run", file).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, want)
	}
	if got, status := asCell(t, file, *limit); status != 0 || got != string(want) {
		t.Errorf("Look at the runtimeErrors of packages rt and mirror, or for the last line at delayLoads. A cell prints\n%s\nand go run\n%s", got, want)
	}
}
