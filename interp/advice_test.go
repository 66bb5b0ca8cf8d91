package interp_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/interp"
)

var adviceTrials = flag.Int("advice", 4*len(waysToUse), "how many notebooks the advice property test makes")

var (
	advisedStep = regexp.MustCompile(`To make room: (?:%del (.+) \(frees|%memlimit (\d+)MiB|(store x\.CPU\(\)))`)
	advisedMove = regexp.MustCompile(`(?m)^  (for i := .*)$`)
)

// follow does as an error advises. It returns which advice that was, the deleted variables, and the cell to run now.
func (s *session) follow(failure *interp.Error, code string) (kind string, deleted []string, retry string) {
	s.t.Helper()
	var err error
	switch step := advisedStep.FindStringSubmatch(failure.Message); {
	case step == nil:
		s.t.Fatalf("%s\ngot no advice: %v", code, failure)
	case step[1] != "":
		kind, deleted = "%del", strings.Fields(step[1])
		err = s.Delete(deleted...)
	case step[2] != "":
		limit, _ := strconv.ParseInt(step[2], 10, 64)
		kind, err = "%memlimit", gpumem.SetLimit(limit<<20)
	default:
		if move := advisedMove.FindStringSubmatch(failure.Message); move != nil {
			s.run(move[1])
		}
		kind, code = "CPU", strings.ReplaceAll(code, "/*kept*/", ".CPU()")
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return kind, deleted, code
}

// startOver is cheaper than a new session, whose types would slow every later collection.
func (s *session) startOver() {
	s.t.Helper()
	var names []string
	for _, name := range s.Names() {
		names = append(names, name.Name)
	}
	if err := errors.Join(s.Delete(names...), gpumem.SetLimit(0)); err != nil {
		s.t.Fatal(err)
	}
}

// Each way declares the variable V, which holds the tensor NEW, and gives an expression that uses it.
var waysToUse = [][2]string{
	{"V := NEW", "V"},
	{"V := NEW; func getV() T { return V }", "getV()"},
	{"V := NEW; func innerV() T { return V }; func outerV() T { return innerV() }", "outerV()"},
	{"V := NEW; closureV := func() T { return V }", "closureV()"},
	{"V := NEW; func makeV(c float64) func() T { return func() T { return V.Mul(c) } }; madeV := makeV(2)", "madeV()"},
	{"V := NEW; type typeV struct{}; func (typeV) get() T { return V }", "typeV{}.get()"},
	{"V := NEW; type typeV struct{}; func (*typeV) get() T { return V }; var boxedV getter = &typeV{}", "boxedV.get()"},
	{"V := NEW; type typeV struct{}; func (typeV) get() T { return V }", "getter(typeV{}).get()"},
	{"V := NEW; type typeV struct{}; func (typeV) Forward(T) T { return V }; netV := nn.Sequential(typeV{})", "netV.Forward(one)"},
	{"V := NEW; func genericV[E any](E) T { return V }", "genericV(1)"},
	{"V := NEW; type typeV[E any] struct{}; func (typeV[E]) get() T { return V }; var boxedV getter = typeV[int]{}", "boxedV.get()"},
	{"V := struct{ n int; x T }{1, NEW}; pointerV := &V.x", "(*pointerV)"},
	{"V := NEW; tableV := map[string]func() T{`a`: func() T { return V }}", "tableV[`a`]()"},
	{"V := []T{NEW}; aliasV := V[0]", "V[0]"},
}

var waysToIdle = []string{
	"V := NEW", "V := []T{NEW, NEW}", "V := map[int]any{0: NEW}", "V := NEW; twinV := V", "V := NEW; func neverV() T { return V }", "V := []T{one, NEW}",
	"var V []T; for range 12 { V = append(V, tensor.Rand(100_000)) }",
	"var V []T; for range 24 { V = append(V, tensor.Rand(100_000)) }; for i := range V { if i%4 > 0 { V[i] = nil } }",
}

// In a cell, A and B stand for uses, and N for a size.
var cellsThatRunOut = []string{
	"out := A.PadTo(N).Add(B.Sum())",
	"first := A.PadTo(N)\nsecond := first.Roll(1, 0).Add(B.Sum())\nthird := second.Add(first.Roll(2, 0))",
	"first, second := A.PadTo(N), B.PadTo(N)",
	"total := A.PadTo(N).FFT().Abs().Sum().Item() + B.Sum().Item()",
	"x := A.PadTo(N)\nfor range 4 { x = x.Roll(1, 0).Add(x).Add(B.Mean()) }",
	"var history []T\nfor i := range 12 { history = append(history, A.Add(i).Add(B.Mean())/*kept*/) }",
	"for len(log.items) < 12 { log.items = append(log.items, A.Add(B.Mean())/*kept*/) }",
	"func() {\nvar local []T\nfor range 12 { local = append(local, A.Add(B.Mean())/*kept*/) }\n}()",
}

func TestFollowingTheAdviceMakesTheRetrySucceed(t *testing.T) {
	s, r, followed := newSession(t), rand.New(rand.NewPCG(4, 0)), map[string]int{}
	declare := func(text, name string) string {
		return strings.NewReplacer("V", name, "NEW", fmt.Sprintf("tensor.Rand(%d << 17)", 1+r.IntN(8))).Replace(text)
	}
	for trial := range *adviceTrials {
		s.startOver()
		setUp := []string{"type T = *tensor.Tensor; type getter interface{ get() T }; one := tensor.Ones(1); log := &struct{ items []T }{}"}
		a, b := waysToUse[trial%len(waysToUse)], waysToUse[r.IntN(len(waysToUse))]
		setUp = append(setUp, declare(a[0], "Used1"), declare(b[0], "Used2"))
		for i := range r.IntN(9) {
			setUp = append(setUp, declare(pick(r, waysToIdle), fmt.Sprint("Idle", i)))
		}
		code := strings.NewReplacer("A.", declare(a[1], "Used1")+".", "B.", declare(b[1], "Used2")+".", "(N)", fmt.Sprintf("(%d << 20)", 1+r.IntN(2))).
			Replace(pick(r, cellsThatRunOut))
		s.run(strings.Join(setUp, "\n") + fmt.Sprintf("\ngpumem.EmptyCache(); gpumem.SetLimit(gpumem.Reserved() + %d << 21)", r.IntN(8)))
		var failure *interp.Error
		printed(t, func() { _, failure = s.try(code, nil) }, &os.Stderr)
		if failure == nil {
			continue
		}
		kind, deleted, retry := s.follow(failure, code)
		followed[kind]++
		var again *interp.Error
		printed(t, func() { _, again = s.try(retry, nil) }, &os.Stderr)
		if again != nil || slices.ContainsFunc(deleted, func(name string) bool { return strings.Contains(name, "Used") }) {
			t.Fatalf("%s\n\n%s\ngave %v\nand then %v", strings.Join(setUp, "\n"), code, failure, again)
		}
	}
	if len(followed) != 3 {
		t.Errorf("not every kind of advice was tried: %v", followed)
	}
}

func TestTheOrderOfAdvice(t *testing.T) {
	s := newSession(t)
	const loop = "for len(history) < 12 { history = append(history, data.Add(1)) }"
	for _, c := range []struct{ idle, code, want string }{
		{"8 << 20", "out := data.PadTo(6 << 20)", "To make room: %del old (frees 32 MiB)"},
		{"12 << 20", loop, "To make room: %del old (frees 48 MiB)"},
		{"1 << 20", loop, "To make room: store x.CPU() in place of each iterate x. First move or drop those in history[0:5]:\n" +
			"  for i := 0; i < 5; i++ { history[i] = history[i].CPU() }\nOr raise the limit: %memlimit 56MiB"},
		{"1 << 20", "all := tensor.Zeros(0)\nfor range 20 { all = tensor.Cat(0, all, tensor.Ones(1 << 18)) }", "To make room: append the parts to a []*tensor.Tensor"},
		{"1 << 20", "out := data.PadTo(8 << 20)", "To make room: %memlimit 40MiB"},
		{"1 << 20", "x := data.Add(0)\ntensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor { y := p[0]; for range 12 { y = y.Mul(y).Sin() }; return y.Sum() }, x)", "tensor.Checkpoint"},
		{"1 << 20", "out := data.PadTo(1 << 40)", "Try a smaller size: the cell needs 4 TiB."},
	} {
		s.startOver()
		s.run("old, data := tensor.Rand(" + c.idle + "), tensor.Rand(1 << 20); var history []*tensor.Tensor; gpumem.EmptyCache(); gpumem.SetLimit(gpumem.Reserved() + 20 << 20)")
		printed(t, func() { s.fails(c.code, "OutOfMemory", c.want) }, &os.Stderr)
	}
}

func TestAdviceSparesWhatOtherCodeStillUses(t *testing.T) {
	s := newSession(t)
	s.run(`
		later, watched, old := tensor.Rand(4 << 20), tensor.Rand(4 << 20), tensor.Rand(2 << 20)
		func report() float64 { return later.Sum().Item() }
		release := make(chan bool)
		go func() { <-release; watched.Sum().Item(); release <- true }()
		gpumem.SetLimit(40 << 20)`)
	_, err := s.Run(interp.Cell{Number: 2, Code: "out := tensor.Rand(2 << 20)", Rest: "report()"})
	if err == nil || !strings.Contains(err.Error(), "%del old (") {
		t.Errorf("gave %v", err)
	}
	s.run("gpumem.SetLimit(0); release <- true; <-release")
}

func TestWorkingOutTheAdviceChangesNothing(t *testing.T) {
	s, path := newSession(t), filepath.Join(t.TempDir(), "log")
	s.run(fmt.Sprintf("count, path := 0, %q; var mu sync.Mutex; gpumem.SetLimit(8 << 20)", path))
	output := printed(t, func() {
		s.fails(`count++; fmt.Println("once")
			text, _ := os.ReadFile(path); os.WriteFile(path, append(text, 'x'), 0o600)
			out := tensor.Rand(4 << 20)`, "To make room: %memlimit 16MiB", "may need more")
		s.fails("mu.Lock()\nout := tensor.Rand(4 << 20)", "To make room: %memlimit 16MiB")
	}, &os.Stdout, &os.Stderr)
	if output != "once\n" {
		t.Errorf("printed %q", output)
	}
	s.expect("text, _ := os.ReadFile(path); fmt.Sprint(count, string(text))", "1x")
}
