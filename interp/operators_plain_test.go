package interp_test

import (
	"encoding/json"
	"fmt"
	"go/format"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gokernel/interp"
)

func (s *session) plain(code string) string {
	s.t.Helper()
	text, err := s.Plain(interp.Cell{Number: s.count, Code: code})
	if err != nil {
		s.t.Fatalf("%s\nhas no plain form: %v", code, err)
	}
	return text
}

func TestThePlainFormOfACell(t *testing.T) {
	s := newSessionWithOperands(t)
	for code, want := range map[string]string{
		"":                                   "",
		"// nothing":                         "// nothing",
		"n:=1+2;n*n":                         "n := 1 + 2\nn * n",
		"y := x - 0.5*(id(x)-1)/(x.Abs()+1)": "y := x.Sub(id(x).Sub(1).Mul(0.5).Div(x.Abs().Add(1)))",
		"(1/x).Sum() > (2)":                  "tensor.Div(1, x).Sum().Greater(2)",
		"p := &x; *p *= -*p // squared":      "p := &x\n*p = (*p).Mul((*p).Neg()) // squared",
		"x = x + // first\n\t1 +\n\t2":       "x = x. // first\n\tAdd(1).\n\tAdd(2)",
		"for x++; ; x-- {}":                  "for x = x.Add(1); ; x = x.Sub(1) {\n}",
		"x += 1\n// f is new.\nfunc f() T {return -x}\nf()": "x = x.Add(1)\n\n// f is new.\nfunc f() T { return x.Neg() }\n\nf()",
		"var y = 1 - x*math.Pi\nimport \"math\"":            "import \"math\"\n\nimport \"gokernel/tensor\"\n\nvar y = tensor.Sub(1, x.Mul(math.Pi))",
	} {
		if got := s.plain(code); got != want {
			t.Errorf("%s\nhas the plain form\n%s\nwant\n%s", code, got, want)
		}
	}
	s.run("type point struct{}")
	s.plain("x = nil; fresh := 1; func (point) Norm() {}")
	s.expect("x.Size()", "3")
	s.fails("fresh", "undefined")
	s.fails("point{}.Norm()", "undefined")
}

func TestGoCompilesThePlainForm(t *testing.T) {
	generated, _ := generatedCell(0)
	text := "package plain\n\n" + newSession(t).plain(generatedOperands+generated+`
		type solver[N ~float32 | ~int] struct{ x map[string]*tensor.Tensor; rate N }

		// step has an assignment in a loop's header.
		func (s *solver[N]) step(tensor int) {
			for i := 0; i < 2; s.x[strconv.Itoa(i)] -= s.rate * (tensor - single) { i++ }
			if (struct{ t T }{single}.t + 1).Size() > 0 { s.x[""]++ }
		}`) + "\n"
	if formatted, err := format.Source([]byte(text)); err != nil || string(formatted) != text {
		t.Errorf("this is not formatted (%v):\n%s", err, text)
	}
	folder := t.TempDir()
	inModule, err := filepath.Abs("plain/plain.go")
	if err != nil {
		t.Fatal(err)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{inModule: filepath.Join(folder, "plain.go")}})
	write(t, filepath.Join(folder, "plain.go"), text)
	write(t, filepath.Join(folder, "overlay.json"), string(overlay))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", filepath.Join(folder, "overlay.json"), "./plain").CombinedOutput(); err != nil {
		t.Errorf("%v: %s\n%s", err, output, text)
	}
}

// Allocations stand in for time, which depends on the machine's load.
func TestCheckingOperatorsIsLinear(t *testing.T) {
	s := newSessionWithOperands(t)
	for _, c := range [][3]string{
		{"v0 := x", "\nv%[2]d := 2*v%[1]d + 1", ""},
		{"v0 := x", "\nv%[2]d, _ := pair(id(1 - v%[1]d).Abs())", ""},
		{"v0 := 1.0", "\nv%[2]d := (v%[1]d * x).Sum().Item() + 1", ""},
		{"func f[N int](n N) { _ = func() { v0 := x", "\nv%[2]d := append([]T{}, n/v%[1]d)[0]", "}}"},
		{"x", " + %d*x/%d", ""},
	} {
		allocated := func(length int) uint64 {
			var cell strings.Builder
			for i := range length {
				fmt.Fprintf(&cell, c[1], i, i+1)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			s.fails(c[0]+cell.String()+c[2]+"\nfunc last() { missing() }", "undefined: missing") // which spares it the lowering
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if short, long := allocated(50), allocated(500); long > 15*short {
			t.Errorf("%q allocates %d bytes 50 times over, and %d 500 times over", c[1], short, long)
		}
	}
}
