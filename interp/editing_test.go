package interp_test

import (
	"slices"
	"strings"
	"testing"
)

const editedNotebook = `
	type base struct{ steps int }
	func (base) Stop() {}
	type Solver struct { base; state *tensor.Tensor }
	func (s *Solver) Step() *Solver { return s }
	x, solver, größe := tensor.Zeros(16, 32), &Solver{}, 1
	saved := x.CPU()`

// atCursor takes the ‸ out of code, and gives its offset.
func atCursor(code string) (string, int) {
	return strings.Replace(code, "‸", "", 1), strings.Index(code, "‸")
}

func TestCompletion(t *testing.T) {
	s := newSession(t)
	s.run(editedNotebook)
	for code, want := range map[string]string{
		"solv‸":                             "solver",
		"grö‸ + 1":                          "größe",
		"solver.‸":                          "Step Stop base state steps",
		"solver.Step().state.Rol‸":          "Roll",
		"x.Add(x).Rol‸":                     "Roll",
		"x.Add(missing, 1).Rol‸":            "Roll",
		"x.\n\tAbs(). // why\n\tRol‸":       "Roll",
		"x.rol‸":                            "Roll",
		"fmt.Println(1, -x.Rol‸":            "Roll",
		"[]*Solver{solver}[0].sta‸":         "state",
		"any(x).(*Solver).sta‸":             "state",
		"Solver.St‸":                        "Step Stop",
		"Solver{sta‸":                       "state stat",
		"[]Solver{{sta‸":                    "state stat",
		"[][]*Solver{{{}, {sta‸":            "state stat",
		"map[int]Solver{1: {sta‸":           "state stat",
		"map[*Solver]int{{sta‸":             "state stat",
		"optimize.Problem{Func: nil, Gr‸}":  "Grad",
		"tensor.Ze‸":                        "Zeros ZerosLike",
		"tensor.Float64.Ze‸":                "Zeros ZerosLike",
		"strings.NewReader(``).ReadR‸":      "ReadRune",
		"new(bytes.Buffer).buf‸":            "",
		"strco‸":                            "strconv",
		"fallt‸":                            "fallthrough",
		"appe‸":                             "append",
		"import \"net/ur‸":                  "net/url",
		"import (\n\"os\"\nr \"math/ra‸\")": "math/rand math/rand/v2",
		"import r \"math/rand\"\nr.Shuf‸":   "Shuffle",
		"rand.‸":                            "",
		"// x.Rol‸":                         "",
		"s := \"x.Rol‸\"":                   "",
		"missing.‸":                         "",

		// The cell's own names.
		"fresh := x.Abs()\nfresh.Rol‸":                                         "Roll",
		"x := solver\nx.sta‸":                                                  "state",
		"x := x.Rol‸":                                                          "Roll",
		"fres‸\nfresh := 1":                                                    "",
		"{ inner := 1 }\ninne‸":                                                "",
		"a := 1 +* ]\nb := x\nb.Rol‸":                                          "Roll",
		"var n int = `wrong`\nb := x\nb.Rol‸":                                  "Roll",
		"for index := 0; inde‸":                                                "index",
		"for _, each := range []*Solver{} {\n\tif each.sta‸":                   "state",
		"if y := x; y.Rol‸":                                                    "Roll",
		"switch v := any(x).(type) {\ncase *Solver:\n\tv.sta‸":                 "state",
		"go func(job *Solver) {\n\tjob.sta‸\n}(solver)":                        "state",
		"func f(arg *Solver) {\n\tlocal := arg\n\tlocal.sta‸":                  "state",
		"func f() { later.Rol‸ }\nlater := x":                                  "Roll",
		"func (s *Solver) Reset() {\n\ts.sta‸\n}":                              "state",
		"p := point{}\np.‸\n\ntype point struct{ a int }":                      "a",
		"p := point{}\np.N‸\ntype point struct{}\nfunc (point) Norm() {}":      "Norm",
		"type Solver struct{ other int }\nnew(Solver).‸":                       "other",
		"type Box[T any] struct{ item T }\nfunc (b *Box[T]) Get() T { b.it‸ }": "item",
	} {
		text, cursor := atCursor(code)
		completions, start := s.Complete(text, cursor)
		var got []string
		for _, completion := range completions {
			if got = append(got, completion.Text); !strings.HasPrefix(strings.ToLower(completion.Text), strings.ToLower(text[start:cursor])) {
				t.Errorf("%q: %s would replace %q", code, completion.Text, text[start:cursor])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %v, want [%s]", code, got, want)
		}
	}
}

func TestDescription(t *testing.T) {
	s := newSession(t)
	s.run(editedNotebook)
	const roll = "func (*tensor.Tensor).Roll(shift int, axis int) *tensor.Tensor\n\nRoll "
	for code, want := range map[string]string{
		"‸x":                           "var x *tensor.Tensor\n\nFloat32 [16 32], 2 KiB",
		"x := tensor.Ones(1)\nx‸":      "var x *tensor.Tensor\n\nFloat32 [16 32], 2 KiB",
		"saved‸":                       "var saved *tensor.Tensor\n\nFloat32 [16 32], 2 KiB on the host",
		"x.Abs().Ro‸ll(1, 0)":          roll,
		"x.Roll(‸":                     roll,
		"x.Roll(len(`a`), 0‸)":         roll,
		"x.Roll(1, 0)‸":                roll,
		"tens‸or":                      "package tensor // import \"gokernel/tensor\"\n\nPackage tensor ",
		"tensor.Float32‸":              "const tensor.Float32 tensor.DType = ",
		"strings.Repeat(`a‸`":          "func strings.Repeat(s string, count int) string",
		"solver.steps‸":                "field steps int",
		"Solver‸":                      "type Solver struct {\n    base base\n    state *tensor.Tensor\n}\n\nMethods: Step, Stop",
		"func f(n float64) { _ = n‸ }": "var n float64",
	} {
		if got := s.Describe(atCursor(code)); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %q, want %q", code, got, want)
		}
	}
	if got := s.Describe(atCursor("func f(x *tensor.Tensor) { x‸")); got != "var x *tensor.Tensor" {
		t.Errorf("a parameter was taken for the notebook's variable: %q", got)
	}
	if got := s.Describe(atCursor("missing‸")); got != "" {
		t.Errorf("an undefined name gave %q", got)
	}
}

func TestEditingAnywhereChangesNothing(t *testing.T) {
	const cell = `import "os"; type base int; const größe = 'é' /* note */
		func (s *Solver) Step(n int) (err error) { for i := range n { s.state = x.Add(i) }; return }
		func (Solver) Extra() {}
		switch x := (map[string]any{"a": os.Args})["a"].(type) { case nil: panic(x) })]}`
	s := newSession(t)
	s.run(editedNotebook)
	before := s.Names()
	for cursor := range cell {
		for _, text := range []string{cell, cell[:cursor]} {
			s.Complete(text, cursor)
			s.Describe(text, cursor)
		}
	}
	if after := s.Names(); !slices.Equal(before, after) {
		t.Errorf("the names were %v, and are %v", before, after)
	}
	s.fails("solver.Extra()", "solver.Extra undefined")
	s.expect("solver.Step() == solver", "true")
}

func TestCompletionSeesAMethodAddedToAGenericType(t *testing.T) {
	s := newSession(t)
	s.run("type Box[T any] struct{}; func (Box[T]) Old() {}; var box Box[int]; box.Old()")
	s.run("func (Box[T]) New(T) {}")
	if got, _ := s.Complete("box.", len("box.")); len(got) != 2 || got[0].Text+got[0].Signature != "New(int)" {
		t.Errorf("got %v", got)
	}
}
