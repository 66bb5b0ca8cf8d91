package interp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// inModule writes files to a new folder, and makes its subfolder "notebooks" the working directory.
func inModule(t *testing.T, files map[string]string) {
	root := t.TempDir()
	files["notebooks/empty"] = ""
	for name, text := range files {
		write(t, filepath.Join(root, name), text)
	}
	t.Chdir(filepath.Join(root, "notebooks"))
	t.Setenv("GOWORK", "")
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOPROXY", "off")
}

func write(t *testing.T, name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

const labModule = "module lab\ngo 1.26\n"

func TestAPackageOfTheNotebooksModule(t *testing.T) {
	inModule(t, map[string]string{
		"go.mod": labModule,
		"units/units.go": `package units
			import "fmt"
			type Metres float64
			func (m Metres) String() string { return fmt.Sprint(float64(m), " m") }
			var Log []string
			func init() { Log = append(Log, "units") }`,
		"optics/a.go": `package optics
			import "lab/units"
			var Aperture, _ = half(focal), 0
			func init() { units.Log = append(units.Log, "optics") }
			type Lens struct{ Focal units.Metres; name string }
			func New() *Lens { return &Lens{focal, "thin"} }
			func (l *Lens) Power() float64 { return 1 / float64(l.Focal) }
			type Element interface{ Power() float64 }
			func Total(all ...Element) (sum float64) { for _, e := range all { sum += e.Power() }; return }`,
		"optics/b.go": `package optics
			import "lab/units"
			var focal = units.Metres(len(units.Log))
			func half[T ~float64](x T) T { return x / 2 }
			type Pair[T any] struct{ A, B T }
			func (p Pair[T]) Swapped() Pair[T] { return Pair[T]{p.B, p.A} }
			func Factorial(n int) int { if n == 0 { return 1 }; return n * Factorial(n-1) }
			func At(i int) int {
				return []int{}[i]
			}`,
		"optics/b_test.go": "package optics\nthis is not read",
	})
	t.Setenv("PATH", "") // no go command
	s := newSession(t)
	s.expect(`import ("lab/optics"; "lab/units"); fmt.Sprint(optics.Aperture, units.Log, optics.Factorial(5))`, "0.5 m [units optics] 120")
	s.expect(`import "lab/optics"; fmt.Sprintf("%v %+v %[2]T", units.Log, optics.New())`, "[units optics] &{Focal:1 m name:thin} *optics.Lens")
	s.expect("type mirror struct{}; func (mirror) Power() float64 { return 2 }; optics.Total(optics.New(), mirror{})", "3")
	s.expect(`optics.Aperture *= 4; optics.Pair[any]{mirror{}, optics.Aperture}.Swapped()`, "{2 m {}}")
	s.fails("optics.New().name", "TypeError", "unexported")
	places := s.fails("optics.At(1)", "RuntimeError: lab/optics/b.go:9: runtime error: index out of range [1] with length 0")
	if last := places[len(places)-1]; len(places) != 2 || last.Function != "optics.At" || strings.TrimSpace(last.Text) != "return []int{}[i]" {
		t.Errorf("got %+v", places)
	}
}

func TestAnEditedPackageIsReloadedWhenItsImportRunsAgain(t *testing.T) {
	inModule(t, map[string]string{
		"go.mod":         labModule,
		"inner/inner.go": "package inner\nconst Version = 1",
		"outer/outer.go": "package outer\nimport \"lab/inner\"\ntype T struct{}\nvar Calls int\nfunc Version(T) int { Calls++; return inner.Version }",
	})
	s := newSession(t)
	const use = `import "lab/outer"; fmt.Sprint(outer.Version(outer.T{}), outer.Calls)`
	s.expect(use, "1 1")
	s.expect(use, "1 2")
	s.run("import \"lab/inner\"; var old outer.T; func calls() int { return outer.Calls }")

	write(t, "../inner/inner.go", "package inner\nconst Version = missing")
	s.fails(use, "TypeError: lab/inner/inner.go:2:17: undefined: missing")
	s.expect("outer.Version(old)", "1")

	write(t, "../inner/inner.go", "package inner\nconst Version = 2")
	if note := printed(t, func() { s.expect(use, "2 1") }, &os.Stderr); !strings.Contains(note, "The old outer is still used by calls (In[3])") {
		t.Errorf("printed %q", note)
	}
	s.expect("inner.Version", "2")
	s.fails("outer.Version(old)", "old was made with an older version of the type T")
}

func TestPackagesOfAWorkspaceAndOfDependencies(t *testing.T) {
	inModule(t, map[string]string{
		"go.work":         "go 1.26\nuse (\n./a\n./b\n)",
		"a/go.mod":        "module a\ngo 1.26\nrequire example.com/old v1.0.0\nreplace example.com/old => ../vendored",
		"a/a.go":          "package a\nimport \"b/sub\"\nvar N = sub.N + 1",
		"b/go.mod":        "module b\ngo 1.26",
		"b/sub/sub.go":    "package sub\nconst N = 1",
		"vendored/go.mod": "module example.com/old\ngo 1.21",
		"vendored/old.go": "package old\nfunc Shared() int { var p *int; for i := 0; i < 2; i++ { p = &i }; return *p }",
	})
	s := newSession(t)
	s.expect(`import "a"; a.N`, "2")
	s.expect(`import "example.com/old"; old.Shared()`, "2") // its version of Go has one variable for the whole loop
	s.fails(`import "example.com/absent"`, "NotSupported", "go list did not find it")
}

func TestPackagesThatCannotBeImportedSayWhy(t *testing.T) {
	inModule(t, map[string]string{
		"go.mod":        labModule,
		"c/c.go":        "package c\nimport \"C\"",
		"asm/asm.go":    "package asm\nfunc Add()",
		"asm/add.s":     "",
		"user/user.go":  "package user\nimport _ \"lab/c\"",
		"ring/ring.go":  "package ring\nimport _ \"lab/ring\"",
		"torn/torn.go":  "package torn\nfunc (",
		"moody/init.go": "package moody\nimport \"os\"\nvar Ready bool\nfunc init() { if os.Getenv(\"MOOD\") == \"\" { panic(\"no\") }; Ready = true }",
	})
	s := newSession(t)
	s.fails(`import "lab/c"`, `NotSupported: In[1]:1:8: package "lab/c" uses cgo (c.go)`)
	s.fails(`import "lab/asm"`, `package "lab/asm" has assembly (add.s)`)
	s.fails(`import "lab/user"`, "lab/user/user.go:2:10:", "uses cgo")
	s.fails(`import "lab/ring"`, "import cycle not allowed")
	s.fails(`import "lab/torn"`, "SyntaxError: lab/torn/torn.go:2:")
	s.fails(`import "lab/moody"`, "Panic: lab/moody/init.go:4: no")
	t.Setenv("MOOD", "good")
	s.expect("moody.Ready", "true")
}

func TestInterruptingASolverInAPackageReleasesItsLocals(t *testing.T) {
	inModule(t, map[string]string{
		"go.mod": labModule,
		"solver/solver.go": `package solver
			import "gokernel/tensor"
			func Run(x *tensor.Tensor, step func()) *tensor.Tensor {
				for y := x.Mul(2); ; step() {
					x, y = y.Add(x).Mul(0.5), x
				}
			}`,
	})
	s := newSession(t)
	s.run(`import "lab/solver"; start := tensor.Rand(256, 1024); gpumem.ResetPeak()`)
	failure := s.interrupt("result := solver.Run(start, func() { "+arm+"})", 50*time.Millisecond, 1)
	s.expectError(failure, "stopped the loop at lab/solver/solver.go:4 after a whole iteration")
	s.expect("fmt.Sprint(gpumem.Allocated()>>20, gpumem.Peak()>>20 <= 4)", "1 true")
}

func TestAPackagesTensorsHaveNamesAndGoWithItsOldVersion(t *testing.T) {
	const text = "package psf\nimport \"gokernel/tensor\"\nvar cache = map[string]*tensor.Tensor{}\nfunc Load() { cache[`a`] = tensor.Rand(256) }"
	inModule(t, map[string]string{"go.mod": labModule, "psf/psf.go": text})
	s := newSession(t)
	s.run(`import "lab/psf"; psf.Load()`)
	if all := s.Holdings(); len(all) != 1 || all[0].Name != `psf.cache["a"]` || all[0].Cell != 1 || all[0].Bytes != 1024 {
		t.Errorf("got %+v", all)
	}
	write(t, "../psf/psf.go", text+" // edited")
	s.run(`import "lab/psf"`)
	s.expect("gpumem.Allocated()", "0")
}
