package conformance

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gokernel/interp"
)

var (
	firstSeed = flag.Int("seed", 0, "the seed of the first generated program")
	programs  = flag.Int("programs", 60, "how many programs to generate")
)

// batchSize is how many programs share a binary, and a notebook.
const batchSize = 100

func TestGeneratedProgramsPrintWhatGoRunPrints(t *testing.T) {
	prelude, err := os.ReadFile("testdata/prelude.go")
	if err != nil {
		t.Fatal(err)
	}
	for first, end := *firstSeed, *firstSeed+*programs; first < end; first += batchSize {
		notebook, err := interp.New()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := notebook.Run(interp.Cell{Number: 1, Code: string(prelude)}); err != nil {
			t.Fatal(err)
		}
		for i, want := range goRun(t, string(prelude), first, min(first+batchSize, end)) {
			seed := first + i
			p := generate(seed)
			code := p.declarations() + p.name + "()"
			if seed%2 == 1 { // as a cell's own statements, whose variables are the notebook's
				code = p.globals + "\n" + p.body
			}
			if got, err := printedBy(t, notebook, interp.Cell{Number: 2 + i, Code: code}); err != nil || got != want {
				t.Errorf("seed %d gave %v, and printed\n%s\nwant\n%s\nfrom\n%s", seed, err, got, want, code)
			}
		}
		t.Logf("compared the seeds below %d", min(first+batchSize, end))
	}
}

// goRun gives the output of each program with a seed from first up to end.
func goRun(t *testing.T, prelude string, first, end int) []string {
	const separator = "-- next program --\n"
	var declarations, calls strings.Builder
	for seed := first; seed < end; seed++ {
		p := generate(seed)
		declarations.WriteString(p.declarations())
		fmt.Fprintf(&calls, "fmt.Print(%q); %s()\n", separator, p.name)
	}
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, fmt.Appendf(nil, "%s\n%s\nfunc main() {\n%s}\n", prelude, &declarations, &calls), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("go", "run", file).CombinedOutput()
	if err != nil {
		t.Fatalf("go run, from seed %d: %v\n%s", first, err, output[max(len(output)-2000, 0):])
	}
	return strings.Split(string(output), separator)[1:]
}

func printedBy(t *testing.T, notebook *interp.Notebook, cell interp.Cell) (string, error) {
	file, err := os.CreateTemp("", "output")
	if err != nil {
		t.Fatal(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	defer func(original *os.File) { os.Stdout = original }(os.Stdout)
	os.Stdout = file
	_, failure := notebook.Run(cell)
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text), failure
}
