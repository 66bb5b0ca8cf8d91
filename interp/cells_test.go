package interp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gokernel/interp"
)

func TestACellMixesDeclarationsAndStatements(t *testing.T) {
	newSession(t).expect(`
		n := 3
		import "strings"
		type label struct{ text string }
		func (l label) String() string { return strings.Repeat(l.text, n) }
		func(k int) { n += k }(1)
		const piece = "ab"
		var (
			first  = label{piece}
			second = []label{first}
		)
		second`, "[abababab]")
}

func TestTheLastExpressionIsTheResult(t *testing.T) {
	s := newSession(t)
	for code, want := range map[string]string{
		"1 + 2":                          "3",
		"1 < 2":                          "true",
		`strconv.Atoi("12")`:             "12",
		`errors.New("no")`:               "no",
		`os.Setenv("GOKERNEL_TEST", "")`: "",
		`fmt.Fprint(io.Discard, "text")`: "",
		"func() {}()":                    "",
		"x := 1":                         "",
		"// nothing":                     "",
		"[]int(nil) // a comment":        "[]",
		"tensor.Full(2.5).CPU()":         "2.5 Float32[] on host",
	} {
		s.expect(code, want)
	}
}

func TestCellsCanBeRunAgain(t *testing.T) {
	s := newSession(t)
	const definitions = `
		import "math"
		const size = 2
		type point struct{ at [size]float64 }
		func (p point) length() float64 { return math.Hypot(p.at[0], p.at[1]) }`
	s.run(definitions)
	s.run("p := point{[size]float64{3, 4}}; y := 1")
	s.run(definitions)
	s.expect("var q point = p; q.length()", "5")
	s.expect("y := y + 1; y", "2")
	s.expect("y := fmt.Sprint(y, y); y", "2 2")
	s.expect("var y int; y", "0")

	s.run(strings.Replace(definitions, "size = 2", "size = 3", 1))
	s.fails("var r point = p", "TypeError", "cannot use p")
	s.expect("p.length()", "5")
}

func TestEarlierCallersSeeRedefinitions(t *testing.T) {
	s := newSession(t)
	s.run(`
		type T struct{}
		func (T) scale() int { return 1 }
		func step() int { return 1 }
		offset := 1
		func total() int { return 100*T{}.scale() + 10*step() + offset }
		closure := func() int { return total() }`)
	s.run("func (T) scale() int { return 2 }\nfunc step() int { return 3 }\noffset := 4")
	s.expect("closure()", "234")

	s.run(`func step(s string) string { return s }`)
	s.expect(`fmt.Sprint(step("new"), closure())`, "new234")
}

func TestAMethodCanFollowItsTypeInALaterCell(t *testing.T) {
	s := newSession(t)
	s.expect("type celsius float64; warm := celsius(30); warm", "30")
	s.expect(`func (c celsius) String() string { return fmt.Sprint(float64(c), "°") }; warm`, "30°")
	s.fails("func (c celsius) Kelvin() celsius { return c + missing }", "undefined: missing")
	s.fails("warm.Kelvin()", "warm.Kelvin undefined")
	s.fails("func (d time.Duration) Twice() {}", "cannot define new methods on non-local type time.Duration")
}

func TestErrorsNameTheCellAndLine(t *testing.T) {
	s := newSession(t)
	s.run("kept := 7\nx := tensor.Ones(2, 3)")
	for _, c := range []struct{ code, want string }{
		{"kept = 1\nfor {", "SyntaxError: In[%d]:2: "},
		{"kept = 1\n\ty := (1 +)", "SyntaxError: In[%d]:2:11: expected operand"},
		{"kept = 1\n}", "SyntaxError: In[%d]:2:1: unexpected }"},
		{"func f() {\n\treturn 1 +\n}", "SyntaxError: In[%d]:3:1: "},
		{"kept = 1\nkept = \"text\"", "TypeError: In[%d]:2:8: cannot use \"text\""},
		{"kept = 1\nfunc f() int {\n\treturn nothing\n}", "TypeError: In[%d]:3:9: undefined: nothing"},
		{"x ^ 2", "TypeError: In[%d]:1:3: operator ^ is not defined on tensors; write a.Pow(b)"},
		{"import \"unsafe\"", "NotSupported: In[%d]:1:8: package \"unsafe\" is not built into the kernel"},
		{"kept = 1\ncopied := *x", "NotSupported: In[%d]:2:11: a tensor cannot be copied"},
		{"\nx = x.Mul(2).\n\tAdd(tensor.Ones(4))", "TensorError: In[%d]:3: tensor.Add: the shapes of Float32[2 3] and Float32[4] do not broadcast"},
		{"var m map[int]int\nm[0] = 1", "RuntimeError: In[%d]:2: assignment to entry in nil map"},
		{"zero := 0\n1 / zero", "RuntimeError: In[%d]:2: runtime error: integer divide by zero"},
		{"func f(n int) int { return f(n) }\nf(0)", "Panic: In[%d]:1: stack overflow"},
		{"os.Exit(3)", "Exit: In[%d]:1: exit status 3"},
		{"make([]float64, 1<<40)", "OutOfMemory: In[%d]:1: out of memory on host: 8 TiB requested"},
	} {
		s.fails(c.code, fmt.Sprintf(c.want, s.count+1))
		s.expect("fmt.Sprint(kept, x.Sum().Item())", "7 6")
	}
}

func TestATracebackCrossesCells(t *testing.T) {
	s := newSession(t)
	s.run("type T struct{}\nfunc (T) get(v []int) int {\n\treturn v[2]\n}")
	places := s.fails("get := T{}.get\nfunc() {\n\tget(nil)\n}()", "index out of range [2] with length 0")
	want := []interp.Place{
		{Cell: 2, Line: 4, Text: "}()"},
		{Cell: 2, Line: 3, Function: "func", Text: "\tget(nil)"},
		{Cell: 1, Line: 3, Function: "T.get", Text: "\treturn v[2]"},
	}
	if fmt.Sprint(places) != fmt.Sprint(want) {
		t.Errorf("got %+v", places)
	}
}

func TestAFailedCellKeepsWhatItFinishedAndWhatItDidNotReach(t *testing.T) {
	s := newSession(t)
	s.run(`same, other := 1, "old"; func fail() int { panic("no") }`)
	s.fails("done := 5\nsame, other := 2, fail()\nlater := 6", "Panic: In[1]:1: no")
	s.expect("fmt.Sprint(done, same, other)", "5 1old")
	s.fails("later", "undefined: later")
}

func TestAGoroutinesPanicIsReported(t *testing.T) {
	s := newSession(t)
	s.run("var group sync.WaitGroup; start := make(chan bool)\ngroup.Go(func() { <-start; panic(42) })")
	text := printed(t, func() { s.run("close(start); group.Wait()") }, &os.Stderr)
	if !strings.Contains(text, "panic in the goroutine started at In[1]:2: 42") {
		t.Errorf("printed %q", text)
	}
}

func TestGoroutinesRunOnWhileLaterCellsCompile(t *testing.T) {
	s := newSession(t)
	s.run(`
		var ticks atomic.Int64
		stop, stopped := make(chan bool), make(chan bool)
		go func() {
			for len(stop) == 0 {
				select {
				case <-stop:
					close(stopped)
					return
				default:
					ticks.Add(1)
				}
			}
		}()`)
	for i := range 20 {
		s.run(fmt.Sprintf("type T%d struct{}; func f%[1]d() {}; for before := ticks.Load(); ticks.Load() == before; {}", i))
	}
	s.expect("stop <- true; _, open := <-stopped; open", "false")
}

func TestVariablesAreReadAfterAStatementsCalls(t *testing.T) {
	newSession(t).expect(`
		total := 1
		func visit() int { total *= 10; return 2 }
		total += visit()
		before := total
		fmt.Sprint(total, visit(), before)`, "120 2 12")
}

func TestAStatementsFirstVariableIsAlsoReadAfterItsCalls(t *testing.T) {
	s := newSession(t)
	s.run(`
		list, i, xs := []int{0}, 0, []*tensor.Tensor{tensor.Ones(1), tensor.Ones(1) * 10}
		func grow() int { list = append(list, 0); return 7 }
		func next() int { i++; return 2 }`)
	s.expect("list[0] = grow(); fmt.Sprint(list)", "[7 0]")
	s.expect("xs[i] += next(); fmt.Sprint(xs[0].Item(), xs[1].Item())", "1 12")
	s.expect("i + next()", "4")
}

func TestAValueThatEmbedsItselfIsReported(t *testing.T) {
	s := newSession(t)
	s.run("type wrapped struct{ fmt.Stringer }\nw := &wrapped{wrapped{&wrapped{time.Second}}}")
	s.expect("fmt.Stringer(w).String()", "1s")
	s.fails("w.Stringer = w\nw.String()", "the method String comes from an embedded interface that leads back to itself")
}

func TestUnfinished(t *testing.T) {
	for code, want := range map[string]bool{
		"x := 1": false, "": false, "}": false, `"unclosed`: false, "f(x) // {": false,
		"for {": true, "x := 1 +": true, "x.\n": true, "`raw\n": true, "/* comment": true, "f(a,\n": true,
	} {
		if got, _ := interp.Unfinished(code); got != want {
			t.Errorf("Unfinished(%q) = %v", code, got)
		}
	}
}

func TestAValueOfARedefinedTypeSaysSoWhereItNoLongerFits(t *testing.T) {
	s := newSession(t)
	s.run("type point struct{ x int }")
	s.run("func (p point) size() int { return p.x }\nfunc first(all []point) point { return all[0] }\np := point{1}")
	s.run("type point struct{ x, y int }")
	s.fails("var q point = p", "p was made with an older version of the type point, so run the cell that makes p again")
	s.fails("p.y", "p was made with an older version of the type point")
	s.fails("first([]point{})", "first was made with an older version of the type point")
	s.fails("point{}.size()", "an older version of point had that method")
	s.expect("p.size()", "1")
}

func TestAStandardPackageIsImportedOnFirstUseUnlessItsNameIsTaken(t *testing.T) {
	s := newSession(t)
	s.expect(`filepath.Base("a/b")`, "b")
	s.run(`import "sort"; import "sort"`)
	s.expect("strings := struct{ n int }{3}; strings.n", "3")
	s.expect(`import "strings"; strings.ToUpper("a")`, "A")
}

func TestAConstantCanMeasureAVariableOfItsOwnCell(t *testing.T) {
	s := newSession(t)
	s.expect("grid := [...]int{1, 2, 3}; const n = len(grid); type twice [2 * n]int; len(twice{})", "6")
	s.expect("grid := [...]int{1}; const n = len(grid); type twice [2 * n]int; len(twice{})", "2")
}

func TestDeclarationsCanUseTheVariablesThatTheyReplace(t *testing.T) {
	s := newSession(t)
	s.run("var a, b = 1, 2")
	s.run("var a, b = b, a")
	s.run("var a = a * 10")
	s.expect("fmt.Sprint(a, b)", "20 1")
}

func TestCodeThatCannotFollowARedefinitionIsNamed(t *testing.T) {
	const definitions = `
		const dt = 0.1
		rate := 1
		type box[T any] struct{ v T }
		func (b box[T]) get() T { return b.v }
		func id[T any](x T) T { return x }`
	for code, want := range map[string]string{
		definitions: "",
		"func (b box[U]) get() (u U) { return }; rate := 2": "",
		"const dt = 0.2; func step() {}; scaled := 0":       "",
		"const dt = 0.2":                            "The old dt is still used by scaled (In[2]), step (In[2]). Run that code again to use the new one.\n",
		"rate := 0.5":                               "The old rate, which had another type and is now zero, is still used by step (In[2]).",
		"func id[T any](x, y T) {}":                 "The old id is still used by step (In[2]).",
		"func (b box[T]) get(int) (t T) { return }": "The old get is still used by step (In[2]).",
	} {
		s := newSession(t)
		s.run(definitions)
		s.run("func step() float64 { return dt * id(box[float64]{float64(rate)}.get()) }; scaled := func() float64 { return 2 * dt }")
		if got := printed(t, func() { s.run(code) }, &os.Stderr); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s\nprinted %q, want %q", code, got, want)
		}
	}
}

func TestAStringMethodThatPrintsItselfIsReported(t *testing.T) {
	s := newSession(t)
	s.fails("type T int\nfunc (t T) String() string { return fmt.Sprint(t) }\nT(1)", "Panic: In[1]:2: stack overflow")
	s.expect("1 + 1", "2")
}

func TestDeepRecursionWorksAfterAnOverflow(t *testing.T) {
	s := newSession(t)
	s.fails("func depth(n int) int { if n == 0 { return 0 }; return depth(n-1) + 1 }\ndefer func() { recover() }()\ndepth(-1)", "stack overflow")
	s.expect("depth(35_000)", "35000")
}

func TestGoingBackToATypeReachesItsEarlierCallers(t *testing.T) {
	s := newSession(t)
	s.run("tolerance := 1e-3; func scale() int { return 1 }; func both() string { return fmt.Sprint(tolerance, scale()) }")
	printed(t, func() { s.run("tolerance := 1; func scale(int) {}") }, &os.Stderr)
	s.expect("tolerance := 1e-6; func scale() int { return 2 }; both()", "1e-06 2")
}

func TestInitRunsBetweenTheVariablesAndTheStatements(t *testing.T) {
	newSession(t).expect(`var table = map[string]int{}; func init() { table["a"] = 1 }; table`, "map[a:1]")
}
