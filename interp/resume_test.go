package interp_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
)

// A solver with state of every kind. Each tensor has pages of its own, so the limit can refuse any one of them.
const resumablePrelude = huge + `
	type T = *tensor.Tensor
	type part struct { x T; weight float64 }
	type solver struct {
		k int; t float64; x, lazy T; value part; pointer *part; boxed any
		list []T; named map[string]T; numbers []float64; counts map[int]int; settings map[string]any
		get func() T; set func(T)
	}
	var s *solver
	var y T
	var total float64
	var fuse int // counts down to the operation that fails
	var fail func(T) T
	tooLarge := make([]uint8, 129 << 20)

	func filled(v float64) T { return tensor.Full(v, 300_000) }
	func start() {
		kept, calls := filled(9), 0.0
		s = &solver{
			t: 1, x: filled(1), value: part{filled(2), 1}, pointer: &part{filled(3), 1}, boxed: filled(4),
			list: []T{filled(5), filled(6)}, named: map[string]T{"a": filled(7)},
			numbers: []float64{1, 2, 3}, counts: map[int]int{}, settings: map[string]any{"rate": 1.0},
			get: func() T { return kept.Add(calls) }, set: func(x T) { kept = x; calls++ },
		}
		y, total = filled(8), 0
	}
	func mix(a, b T, c float64) T {
		if fuse--; fuse == 0 { a = fail(a) }
		return a.Roll(1, 0).Add(b).Mul(0.5).Add(math.Sin(c))
	}
	func state() string {
		all := append([]T{s.x, s.lazy, s.value.x, s.pointer.x, s.boxed.(T), s.named["a"], s.named["b"], s.get(), y}, s.list...)
		text := fmt.Sprint(s.k, s.t, s.value.weight, s.pointer.weight, s.numbers, s.counts, s.settings, total)
		for _, x := range all {
			if x != nil { text += fmt.Sprint(" ", x.Max().Item()) }
		}
		return text
	}`

// Memory runs out in a later flush, or at once: in an upload, or on the host.
const failingLater = "func(a T) T { return a.Add(huge()) }"

var failingAtOnce = []string{
	"func(T) T { return tensor.FromSlice(tooLarge) }",
	"func(T) T { return tensor.FromSlice(make([]float64, 1 << 40)) }",
}

// In a statement, X stands for a tensor, N for a number, and E for a new tensor.
var (
	resumableTensors = []string{"s.x", "y", "s.value.x", "s.pointer.x", "s.boxed.(T)", "s.list[0]", `s.named["a"]`, "s.get()"}
	resumableNumbers = []string{"s.t", "total", "float64(s.k)", "s.value.weight", "s.pointer.weight", "s.numbers[0]", "float64(len(s.counts))", `s.settings["rate"].(float64)`}
	resumableStores  = []string{
		"s.x = E", "y = E", "s.x, y = E, s.x", "s.value = part{E, N + 1}", "s.value.x = E", "s.pointer = &part{E, N + 1}", "*s.pointer = s.value",
		"s.boxed = E", "s.set(E)", "if s.lazy == nil { s.lazy = E }; s.lazy = mix(s.lazy, X, N)",
		"s.list = append(s.list, E)", "s.list = append(s.list[:1], E)", "s.list = []T{E, s.list[0]}", "copy(s.list, s.list[1:]); s.list[1] = E",
		`s.named["a"] = E`, `s.named["b"] = E`, `delete(s.named, "b")`, `{ kept := E; clear(s.named); s.named["a"] = kept }`,
		"s.t += N", "total += N", "s.value.weight++", "s.pointer.weight += N", `s.settings["rate"] = N + 1`, "s.counts[s.k%3]++", "delete(s.counts, s.k%2)",
		"s.numbers = append(s.numbers, N)", "copy(s.numbers, s.numbers[1:])", "for i := range s.numbers { s.numbers[i] += N }",
	}
)

// randomIteration may read a value, but only while it has stored no tensor.
func randomIteration(r *rand.Rand) string {
	lines := []string{"s.k++", pick(r, []string{"", "total += E.Max().Item()"}), "s.x = E"}
	for range 8 {
		lines = append(lines, pick(r, resumableStores))
	}
	var text strings.Builder
	for _, char := range strings.ReplaceAll(strings.Join(lines, "\n"), "E", "mix(X, X, N)") {
		switch char {
		case 'X':
			text.WriteString(pick(r, resumableTensors))
		case 'N':
			text.WriteString(pick(r, resumableNumbers))
		default:
			text.WriteRune(char)
		}
	}
	return text.String()
}

func TestARandomSolverResumesAfterAnyFailure(t *testing.T) {
	const loop, page = "for s.k < 3 { step() }", 2 << 20
	s, r := newSession(t), rand.New(rand.NewPCG(3, 0))
	s.run(resumablePrelude)
	for range 3 {
		iteration := randomIteration(r)
		s.run("func step() {\n" + iteration + "\n}")
		want := s.run("start(); fuse = 0\n" + loop + "\nstate()")
		allocated, operations := gpumem.Allocated(), s.run("-fuse")
		// resumes reports whether the loop failed.
		resumes := func(setUp string) bool {
			s.run("start()\n" + setUp)
			_, failure := s.try(loop, nil)
			if failure != nil && (failure.Name != "OutOfMemory" || saysMixed(failure.Message)) {
				t.Fatalf("%s\nafter %s gave %v", iteration, setUp, failure)
			}
			got := s.run("fuse = 0; gpumem.SetLimit(0)\n" + loop + "\nstate()")
			if got != want || gpumem.Allocated() != allocated {
				t.Fatalf("%s\nafter %s gave\n%s in %d bytes, want\n%s in %d", iteration, setUp, got, gpumem.Allocated(), want, allocated)
			}
			return failure != nil
		}
		for fuse := 1; fmt.Sprint(fuse-1) != operations; fuse++ {
			resumes(fmt.Sprintf("fuse, fail = %d, %s", fuse, failingLater))
			if r.IntN(3) == 0 && !resumes(fmt.Sprintf("gpumem.SetLimit(128 << 20); fuse, fail = %d, %s", fuse, pick(r, failingAtOnce))) {
				t.Fatalf("%s\ndid not fail at operation %d", iteration, fuse)
			}
		}
		room := 0
		for resumes(fmt.Sprintf("gpumem.EmptyCache(); gpumem.SetLimit(gpumem.Reserved() + %d)", room)) {
			room += page
		}
	}
}

// Lazy work fails as a whole, so any operation of the iteration up to the faulty one may be the one that seems to fail.
func TestARandomSolverThatRecoversIsWhereAPanicWouldLeaveIt(t *testing.T) {
	s, r := newSession(t), rand.New(rand.NewPCG(5, 0))
	s.run(resumablePrelude)
	for range 4 {
		iteration := randomIteration(r)
		s.run("func try() (failed bool) {\ndefer func() { failed = recover() != nil }()\n" + iteration + "\nreturn\n}")
		var eager []string
		for fuse := 1; ; fuse++ {
			after := func(failing string) string {
				return s.run(fmt.Sprintf("start(); fuse, fail = %d, %s\nfailed := try()\nfmt.Sprintln(failed, state())", fuse, failing))
			}
			eager = append(eager, after("func(T) T { panic(0) }"))
			if strings.HasPrefix(eager[fuse-1], "false") {
				break
			}
			if got := after(failingLater); !slices.Contains(eager, got) {
				t.Fatalf("%s\nfailed at operation %d and left\n%swant one of\n%s", iteration, fuse, got, strings.Join(eager, ""))
			}
		}
	}
}
