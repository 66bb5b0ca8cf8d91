package interp_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/internal/files/archive"
	"gokernel/interp"
)

var freezeSession = flag.String("freeze-session", "", "where to write the session of testdata/session/everything.cells")

func (s *session) save() (path string, saved interp.Session) {
	s.t.Helper()
	path = filepath.Join(s.t.TempDir(), "session")
	saved, err := s.SaveSession(context.Background(), &archive.File{Path: path})
	if err != nil {
		s.t.Fatal(err)
	}
	return path, saved
}

func (s *session) tryLoad(path string) error {
	s.t.Helper()
	file, err := archive.Open(path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	_, err = s.LoadSession(context.Background(), file)
	return err
}

func (s *session) load(path string) *session {
	s.t.Helper()
	if err := s.tryLoad(path); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// restarted gives a new notebook that has loaded this one's session.
func (s *session) restarted() *session {
	s.t.Helper()
	path, _ := s.save()
	return newSession(s.t).load(path)
}

func withEverything(t *testing.T) *session {
	cells, err := os.ReadFile("testdata/session/everything.cells")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Current().Collect) // for its host copy, which no reset drops
	s := newSession(t)
	for cell := range strings.SplitSeq(string(cells), "// ---\n") {
		s.run(cell)
	}
	return s
}

// expectEverything changes the notebook as it goes, to see what is shared.
func (s *session) expectEverything() {
	s.t.Helper()
	for _, c := range [][2]string{
		{`fmt.Sprintf("%#v", numbers)`, `[]interface {}{-3, 0xffffffffffffffff, 0.1, -0, +Inf, (0+2i), (1+0i), 120, "é\xff", true, 1000000000}`},
		{`fmt.Sprintf("%T %T %T %v %v %v", numbers[0], numbers[6], numbers[10], nan, blank == nil, empty != nil)`, "int8 complex64 time.Duration NaN true true"},
		{`window[1]++; *cell++; fmt.Sprint(long[99], cap(window), row[9], grid[2][69], scale)`, "8 22 6 6 1.5"},
		{`*field = 12; move(2); tags["b"] = 2; fmt.Sprint(p.Norm(), norm(p), q == &p, p.Tags)`, "13 13 true map[a:1 b:2]"},
		{`second.X = 9; fmt.Sprint(points, head[1], cap(head), tail[0], pair[0], slices.Collect(each))`, "[point 1 point 9 point 3] point 9 2 point 9 point 9 [point 1 point 9 point 3]"},
		{`*ring.in = 5; fmt.Sprint(ring.next.n, ring.next.prev == ring, keyed[ring] == ring, keyed[struct{ a, B int }{1, 2}].n, len(keyed))`, "5 true true 5 3"},
		{`self["n"] = 1; push(nil); fmt.Sprint(len(self["self"].(map[string]any)), shapes[0].Norm(), shapes[1].Norm(), len(stack.items), boxed)`, "2 5 13 2 stack[1]"},
		{`a := next(); reset(); fmt.Sprint(a, next(), fib(10), sine(0), show("-%d-", 1), plus(1), first(), version())`, "2 1 55 0-1-3.5 1 2"},
		{`fmt.Sprintf("%T %v %v %v", local, local, old.Get(), Old{1, 2})`, "*main.secret &{4} 8 {1 2}"},
		{`fmt.Sprint(same == x, strings.Contains(host.String(), "host"), none.Shape(), mask.Bools(), math.Round(blur(x).Sum().Item()))`, "true true [0 3] [false false false true true true] 225"},
		{`*rate = 0.02; fmt.Sprintf("%.3f %.3f %.3f %v", train(), train(), tensor.Rand().Item(), opt.LR)`, "9.651 9.323 0.378 0.02"},
		{`mu.Lock(); fmt.Sprint(when, huge, dense.At(1, 0), dice.IntN(1000), failure, end == io.EOF, out == os.Stdout)`, "2020-01-02 03:04:05.000000006 +0000 UTC 1208925819614629174706176 3 616 no true true"},
	} {
		s.expect(c[0], c[1])
	}
}

func TestASessionKeepsEverything(t *testing.T) {
	s := withEverything(t)
	path, saved := s.save()
	allocated := engine.Current().Kept()
	if *freezeSession != "" {
		if _, err := s.SaveSession(t.Context(), &archive.File{Path: *freezeSession}); err != nil {
			t.Fatal(err)
		}
	}
	if s.expectEverything(); len(lostValues(saved.Lost)) > 0 {
		t.Errorf("it has lost %q", saved.Lost)
	}

	loaded := newSession(t).load(path)
	if live := engine.Current().Kept(); live != allocated || gpumem.Reserved() > 0 {
		t.Errorf("%d bytes are live, not %d, and %d are on the device", live, allocated, gpumem.Reserved())
	}
	loaded.restarted().expectEverything()
	withEverything(t).load(path).load(path).expectEverything()
}

func TestVersion1OfTheFormatOpens(t *testing.T) {
	t.Cleanup(engine.Current().Collect)
	newSession(t).load("testdata/session/version1.zip").expectEverything()
}

func TestLoadingRunsNothing(t *testing.T) {
	s := newSession(t)
	printed(t, func() {
		s.run(`func noisy() int { fmt.Println("ran"); return 1 }; var a = noisy(); func init() { noisy() }`)
		s.fails(`b := noisy(); panic("stop"); c := 3`, "stop")
	}, &os.Stdout)
	path, _ := s.save()
	s = newSession(t)
	if output := printed(t, func() { s.load(path) }, &os.Stdout, &os.Stderr); output != "" {
		t.Errorf("it printed %q", output)
	}
	s.expect("a + b", "2")
	s.fails("c", "undefined")
}

func TestWhatASessionCannotKeepIsNamedAndZero(t *testing.T) {
	s := newSession(t)
	s.run(`type job struct{ n int; done chan int; log *os.File }
		file, _ := os.Open(".")
		jobs, boxed := []job{{1, make(chan int), file}}, any(make(chan int))
		_, cancel := context.WithCancel(context.Background())
		keys := map[chan int]int{nil: 1, jobs[0].done: 2}
		go func() { <-jobs[0].done }()`)
	_, saved := s.save()
	lost := strings.Join(saved.Lost, "; ")
	for _, want := range []string{"file (an os.File)", "jobs[…].done (a channel)", "jobs[…].log", "boxed (a channel)", "cancel (a function", "keys, a key", "(started at In[1]:6)"} {
		if !strings.Contains(lost, want) {
			t.Errorf("%q lacks %q", lost, want)
		}
	}
	loaded := s.restarted()
	s.run("close(jobs[0].done); file.Close()")
	loaded.expect("fmt.Sprint(jobs, boxed, file == nil, cancel == nil, keys)", "[{1 <nil> <nil>}] <nil> true true map[<nil>:1]")
}

func TestASessionJoinsWhatTheNotebookHas(t *testing.T) {
	s := newSession(t)
	s.run("type T struct{ n int }; a, gone, b := T{max(1, 2)}, 1, math.Pi; x := tensor.Ones(64, 64)")
	if err := s.Delete("gone"); err != nil {
		t.Fatal(err)
	}
	path, _ := s.save()

	s = newSession(t)
	s.run(`type T struct{ n int }; a, gone, b, max, math := T{7}, 5, tensor.Ones(64, 64), 1, 2; x := b; func get() T { return a }`)
	s.load(path).expect("fmt.Sprint(get(), gone, b > 3, max)", "{2} 5 true 1")
	if live := engine.Current().Kept(); live != unit {
		t.Errorf("%d bytes are live", live)
	}
	s.run("x = nil")
	if live := engine.Current().Kept(); live != 0 {
		t.Errorf("%d bytes are live", live)
	}
}

// In these, the first notebook is saved and loaded into the second. That goes on, and is saved and loaded into a third.
func TestNamesKeepTheirMeaningsThroughSeveralSessions(t *testing.T) {
	for _, c := range []struct{ first, second, then, check, want string }{
		{"x := tensor.Ones(2); keep := 1|%del x", "x := 42", "y := x + 1", `fmt.Sprintf("%T %v %v", x, x, y)`, "int 42 43"},
		{"func f() int { return min(1, 2) }", "min := 5", "y := min + 1", "f() + y", "7"},
		{"const K = 1; func f() int { return K }|%del K", "const K = 2", "func g() int { return K }", "fmt.Sprint(K, f(), g())", "2 1 2"},
		{"func h() int { return 1 }; func f() int { return h() }|%del h", "func h() int { return 9 }", "", "fmt.Sprint(h(), f())", "9 1"},
		{"n := 1; func f() int { return n }|%del n|n := 2", "", "n++", "f()", "3"},
		{"type T int; func (T) M() int { return 1 }; a := T(0)|%del T|type T int; func (T) M() int { return 2 }", "", "", "a.M() + 10*T(0).M()", "21"},
		{`func f() string { return path.Base("a/b") }`, `path := "mine "`, "", "path + f()", "mine b"},
		{"type Tree []Tree; t := Tree{{}, {nil}}", "type Tree int", "", "len(t[1])", "1"},
		{"func G[T any](x T) func() T { return func() T { return x } }|g := G(3)|\nfunc G[T any](x T) func() T { return func() T { return x } }", "", "", "g()", "3"},
		{`t := time.Date(2020, 1, 1, 0, 0, 0, 0, time.FixedZone("lab", 3600))`, "", "", "t", "2020-01-01 00:00:00 +0100 lab"},
	} {
		s := newSession(t)
		for cell := range strings.SplitSeq(c.first, "|") {
			if name, ok := strings.CutPrefix(cell, "%del "); !ok {
				s.run(cell)
			} else if err := s.Delete(name); err != nil {
				t.Fatal(err)
			}
		}
		path, _ := s.save()
		s = newSession(t)
		s.run(c.second)
		s.load(path).run(c.then)
		s.expect(c.check, c.want)
		s.restarted().expect(c.check, c.want)
	}
}

func member(t testing.TB, path, name string) []byte {
	file, err := archive.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	content, _, err := file.Member(name)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(content)
	return text
}

// lostValues leaves out goroutines, which earlier tests may have left running.
func lostValues(lost []string) []string {
	return slices.DeleteFunc(slices.Clone(lost), func(what string) bool { return strings.HasPrefix(what, "goroutine") })
}

func TestASessionHoldsOnlyTheCellsThatItNeeds(t *testing.T) {
	s := newSession(t)
	for i := range 10 {
		s.run(fmt.Sprintf("type T struct{ n int }; func (t T) N() int { return t.n + %d }; v := T{1}; f := func() int { return v.N() }", i))
		s.run(`fmt.Sprint("passing", v)`)
	}
	for range 3 {
		path, _ := s.save()
		s.load(path)
	}
	path, _ := s.save()
	if text := member(t, path, "session.json"); bytes.Count(text, []byte("type T")) > 4 || bytes.Count(text, []byte("passing")) > 1 {
		t.Errorf("it holds %s", text)
	}
	newSession(t).load(path).expect("f()", "10")
}

func TestLongChainsAndManyWindowsAreSaved(t *testing.T) {
	s := newSession(t)
	s.run(`type link struct{ next *link }; var list *link; var nested any
		words := make([]string, 3000); var windows [][]string
		for i := range words { list, nested, windows = &link{list}, [1]any{nested}, append(windows, words[i:]) }`)
	path, saved := s.save()
	lost, size := lostValues(saved.Lost), len(member(t, path, "session.json"))
	if len(lost) != 1 || !strings.Contains(lost[0], "nested over 1000 deep") || size > 1<<20 {
		t.Errorf("it has lost %q, and takes %d bytes", lost, size)
	}
	newSession(t).load(path).expect(`n := 0; for l := list; l != nil; l = l.next { n++ }; words[2999] = "a"; fmt.Sprint(n, windows[7][2992])`, "3000a")
}

func TestAChangedPackageCostsOnlyWhatNeedsIt(t *testing.T) {
	const source = `package h
		import "lab/registry"
		var Calls int
		var Table = map[string]func() int{"n": func() int { return Calls }}
		func init() { Calls = 10 }
		type Op struct{ gain int }
		func New(gain int) *Op { return &Op{gain} }
		func (o *Op) Apply(x int) int { Calls++; return o.gain * x }
		func init() { registry.Ops["h"] = Times(2) }
		func Times(k int) func(int) int { return func(x int) int { return k * x } }`
	inModule(t, map[string]string{"go.mod": labModule, "h/h.go": source, "registry/r.go": "package registry\nvar Ops = map[string]func(int) int{}"})
	s := newSession(t)
	s.run(`import "lab/h"; op, triple, plain := h.New(2), h.Times(3), []int{1}; op.Apply(1); hidden := []any{triple}
		func use() int { return op.Apply(4) }; func own() int { return plain[0] }`)
	path, _ := s.save()
	newSession(t).load(path).expect(`import "lab/h"; fmt.Sprint(use(), triple(2), h.Calls, h.Table["n"]())`, "8 6 12 12")

	write(t, "../h/h.go", source+"\nconst New2 = 2")
	s = newSession(t)
	changed, _ := errors.AsType[*interp.ChangedPackageError](s.tryLoad(path))
	if changed == nil || !slices.Equal(changed.Names, []string{"h", "hidden", "op", "triple", "use"}) {
		t.Fatalf("got %v", changed)
	}
	s.fails("op", "undefined")
	s.expect(`import "lab/h"; fmt.Sprint(own(), h.New2, h.Calls)`, "1 2 10")
}

// rewritten is a whole archive with the members of a session, and another document.
func rewritten(t testing.TB, path string, document []byte) string {
	members := map[string][]byte{"session.json": document}
	for _, name := range regexp.MustCompile(`(tensors|numbers)/[\w-]+\.npy`).FindAll(member(t, path, "session.json"), -1) {
		members[string(name)] = member(t, path, string(name))
	}
	var list []archive.Member
	for name, content := range members {
		list = append(list, archive.Member{Name: name, Size: int64(len(content)), Write: func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}})
	}
	file := &archive.File{Path: filepath.Join(t.TempDir(), "rewritten")}
	if _, err := file.Save(list); err != nil {
		t.Fatal(err)
	}
	return file.Path
}

const smallNotebook = `type T struct{ a [2]*T; s []int; m map[any]T; x *tensor.Tensor }
	func (t T) F() int { return len(t.s) }
	v := &T{s: make([]int, 70), m: map[any]T{1.5: {}}, x: tensor.Ones(64, 64)}; v.a[1] = v
	in, f, w, layer := &v.a[1], v.F, v.s[3:5], nn.ReLU()`

// expectWholeOrNothing loads a document into a notebook with names of its own.
func expectWholeOrNothing(t *testing.T, original string, document []byte) error {
	path, s := rewritten(t, original, document), newSession(t)
	s.run(`type T struct{ a [2]*T; s []int; m map[any]T; x *tensor.Tensor }; func (t T) F() int { return -1 }; v := &T{}`)
	err := s.tryLoad(path)
	if live := engine.Current().Kept(); err != nil && (live > 0 || len(s.Names()) != 2 || s.run("v.F()") != "-1") {
		t.Errorf("%s\ngave %v, and has left %d bytes and %v", document, err, live, s.Names())
	}
	s.Holdings() // which follows every pointer
	return err
}

func TestADamagedOrNewerSessionChangesNothing(t *testing.T) {
	s, r := newSession(t), rand.New(rand.NewPCG(15, 0))
	s.run(smallNotebook)
	path, _ := s.save()
	whole := member(t, path, "session.json")
	newer := bytes.Replace(whole, []byte(`"version":1`), []byte(`"version":2`), 1)
	if err := expectWholeOrNothing(t, path, newer); err == nil || !strings.Contains(err.Error(), "newer gokernel") {
		t.Errorf("got %v", err)
	}
	values := regexp.MustCompile(`[:,\[](\d+|null)[,}\]]`).FindAllSubmatchIndex(whole, -1)
	refused := 0
	for range 25 {
		at := values[r.IntN(len(values))]
		other := pick(r, []string{"0", "1", "2", "-1", "3", "99999999999999", "null", `"s"`})
		if expectWholeOrNothing(t, path, slices.Concat(whole[:at[2]], []byte(other), whole[at[3]:])) != nil {
			refused++
		}
	}
	if refused < 12 {
		t.Errorf("only %d were refused", refused)
	}
}

func FuzzLoadSession(f *testing.F) {
	s := newSession(f)
	s.run(smallNotebook)
	path, _ := s.save()
	f.Add(member(f, path, "session.json"))
	f.Fuzz(func(t *testing.T, document []byte) { _ = expectWholeOrNothing(t, path, document) })
}
