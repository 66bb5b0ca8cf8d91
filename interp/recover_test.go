package interp_test

import (
	"os"
	"testing"

	"gokernel/gpumem"
)

// Under this limit, square(n) fits for n = 1024, and not for 2048.
const recoverPrelude = `
	type T = *tensor.Tensor
	gpumem.SetLimit(12 << 20)
	func square(n int) T { return tensor.Ones(n, n).Add(1) }
	func catch(err *error) { if r := recover(); r != nil { *err = r.(error) } }
	type catcher struct{ err error }
	func (c *catcher) catch() { c.err, _ = recover().(error) }
	type model struct { x T; list []T; named map[string]T; boxed any; size int }
	var kept T
	m := &model{named: map[string]T{}}
	`

func TestHalvingTheBatchUntilItFits(t *testing.T) {
	const ignoring = "defer func() { recover() }()\n"
	const reporting = "defer func() { ok = recover() == nil }()\n"
	s := newSession(t)
	for name, body := range map[string]string{
		"a result that is dropped":    reporting + "_ = square(n); return",
		"a product that is dropped":   reporting + "a := tensor.Ones(n, 1); _ = a.MatMul(a.Permute(1, 0)); return",
		"a part of a tuple":           reporting + "small, _ := func() (T, T) { return tensor.Ones(1), square(n) }(); small.Item(); return",
		"dropped by a callee":         reporting + "func() { square(n) }(); return",
		"a callee's local":            reporting + "func() { var local model; local.x = square(n) }(); return",
		"only its shape is read":      ignoring + "return square(n).Shape()[0] == n",
		"overwritten":                 ignoring + "kept = square(n); kept = tensor.Ones(1); return true",
		"a global":                    ignoring + "kept = square(n); return true",
		"a field":                     ignoring + "m.x = square(n); ok = true; return",
		"an append":                   ignoring + "m.list = append(m.list, square(n)); return true",
		"a map":                       ignoring + `m.named["x"] = square(n); return true`,
		"an interface":                ignoring + "m.boxed = square(n); return true",
		"a captured flag":             "func() {" + ignoring + "kept = square(n); ok = true }(); return",
		"a flag after many stores":    "numbers := make([]int, 5000); m.boxed = numbers; func() {" + ignoring + "for i := range numbers { numbers[i]++ }; kept = square(n); ok = true }(); return",
		"a declared handler":          "_, err := func() (y T, err error) { defer catch(&err); return square(n), nil }(); return err == nil",
		"a handler in a variable":     "handle := func() { ok = recover() == nil }; defer handle(); kept = square(n); return",
		"a method":                    "c := &catcher{}; func() { defer c.catch(); kept = square(n) }(); return c.err == nil",
		"a method value":              "c := &catcher{}; handle := c.catch; func() { defer handle(); kept = square(n) }(); return c.err == nil",
		"a method of an interface":    "c := &catcher{}; var i interface{ catch() } = c; func() { defer i.catch(); kept = square(n) }(); return c.err == nil",
		"a generic function":          "y, err := attempt(func() model { return model{x: square(n)} }); return err == nil && y.x != nil",
		"a generic handler":           "defer unless[error](&ok); kept = square(n); return",
		"a goroutine":                 "var group sync.WaitGroup; group.Go(func() {" + ignoring + "kept = square(n); ok = true }); group.Wait(); return",
		"a later deferred call":       reporting + "defer func() { kept = square(n) }(); return",
		"the body of a range":         "for range slices.Values([]int{0}) {" + reporting + "}; kept = square(n); return",
		"a loop":                      ignoring + "for range 3 { kept = square(n) }; return true",
		"before an ordinary panic":    "defer func() { ok = recover() == `done` }(); kept = square(n); panic(`done`)",
		"a gradient":                  reporting + "tensor.ValueAndGrad(func(p ...T) T { return p[0].Mul(p[0]).Sum() }, m.x); m.x = nil; kept = square(n); return",
		"an inner function that ends": reporting + "func() {" + ignoring + "}(); square(n); return",
	} {
		t.Run(name, func(t *testing.T) {
			s.t = t
			s.startOver()
			s.run(recoverPrelude + `
				func attempt[R any](f func() R) (result R, err error) { defer catch(&err); return f(), nil }
				func unless[E any](ok *bool) { _, failed := recover().(E); *ok = !failed }
				func fits(n int) (ok bool) { m.x = tensor.Ones(2); ` + body + "\n}")
			s.expect("n := 1 << 13; for !fits(n) { n /= 2 }; n", "1024")
			s.run("for _, x := range append(m.list, kept, m.x) { if x != nil { x.Sum().Item() } }")
			s.expect("kept, m = nil, nil", "")
			if left := gpumem.Allocated(); left != 0 {
				t.Errorf("%d bytes are left", left)
			}
		})
	}
}

func TestAFunctionThatRecoversReturnsWhatEagerCodeWould(t *testing.T) {
	s := newSession(t)
	s.run(recoverPrelude + `
		func try(n int) (y T, err error) { defer catch(&err); return square(n), nil }
		func unnamed(n int) (T, int) { defer func() { recover() }(); return square(n), n }
		func largest() (best T, size int) {
			defer func() { recover() }()
			for n := 256; ; n *= 2 { best = square(n); size = n }
		}`)
	s.expect("y, err := try(1 << 16); fmt.Sprint(y == nil, errors.Unwrap(err) != nil)", "true true")
	s.expect("y, n := unnamed(1 << 16); fmt.Sprint(y == nil, n)", "true 0")
	s.expect("y, n := largest(); fmt.Sprint(y.Shape(), y.Max().Item(), n)", "[1024 1024] 2 1024")
}

func TestWhatFollowsFailedWorkDoesNotHappen(t *testing.T) {
	s := newSession(t)
	s.run(recoverPrelude + "var count atomic.Int32; done := make(chan bool); depth := 0")
	for _, after := range []string{
		"m.size++", "m.size++; square(4); m.size++", `m.named["y"] = square(4)`, "m.list = append(m.list, kept)", "count.Add(1)", "go count.Add(1)",
		"close(done)", "func() { fmt.Println(`fits`) }()", "depth++; defer func() { depth-- }()", "func() { defer func() { recover() }(); m.size++ }()",
	} {
		output := printed(t, func() {
			s.run("m.size = 0\nfunc() {\ndefer func() { recover() }()\nm.size++\nsmall := tensor.Ones(2)\nm.size++\nm.x = square(1 << 16).Add(small.Sum())\n" + after + "\n}()")
		}, &os.Stdout)
		got := s.run("time.Sleep(time.Millisecond); open := false; select { case <-done: default: open = true }\n" +
			"fmt.Sprint(m.size, m.x == nil, len(m.named), len(m.list), count.Load(), open, depth)")
		if want := "2 true 0 0 0 true 0"; got != want || output != "" {
			t.Errorf("%s\ngave %q and printed %q, want %q", after, got, output, want)
		}
	}
}

func TestAFunctionThatRecoversIsNotBlamedForItsCallersWork(t *testing.T) {
	s := newSession(t)
	s.run(recoverPrelude + `
		blamed := false
		func innocent(T) { defer func() { blamed = recover() != nil }(); tensor.Ones(2).Sum().Item() }`)
	for _, code := range []string{
		"{ kept = square(1 << 16); innocent(nil) }", "innocent(square(1 << 16))", "{ x := square(1 << 16); innocent(nil); x.Sum().Item() }",
		"func() { m.x = square(1 << 16); defer func() { blamed = recover() != nil }() }()",
		"func() { defer func() { recover(); kept = square(1 << 16) }() }()",
	} {
		s.fails(code, "OutOfMemory")
		s.expect("fmt.Sprint(blamed, kept == nil, m.x == nil)", "false true true")
	}
	s.expect("func() (err error) { defer catch(&err); kept = square(1 << 16); innocent(nil); return }() != nil && !blamed", "true")
}

func TestOnlyCodeThatRecoversGivesUpLaziness(t *testing.T) {
	s := newSession(t)
	s.run(recoverPrelude + `
		func timed() func() { return func() {} }
		func (m *model) close() {}`)
	for _, deferred := range []string{"timed()()", "m.close()", "func() { m.size++ }()", "interface{ close() }(m).close()"} {
		s.expect("func() T { defer "+deferred+"; square(1 << 16); return square(1 << 16) }().Slice(tensor.At(0), tensor.At(0)).Item()", "2")
	}
}

func TestASolverUnderRecoverStillWorksInPlace(t *testing.T) {
	s := newSession(t)
	s.run(recoverPrelude + "m.x = square(1024); gpumem.ResetPeak()")
	s.expect(`
		func solve() (err error) {
			defer catch(&err)
			for range 50 { m.x = m.x.Add(1); m.size++; m.x = m.x.Mul(1) }
			return nil
		}
		fmt.Sprint(solve(), gpumem.Peak() >> 20, m.size, m.x.Max().Item())`, "<nil> 4 50 52")
}
