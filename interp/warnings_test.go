package interp_test

import (
	"os"
	"strings"
	"testing"
)

// warns checks that a cell gives one warning with the wanted text, or none if that is "".
func warns(t *testing.T, s *session, code, want string) {
	t.Helper()
	got := printed(t, func() { s.run(code) }, &os.Stderr)
	if want == "" && got != "" || want != "" && (!strings.Contains(got, want) || strings.Count(got, "\n") != 1) {
		t.Errorf("%s\nwarned %q, want %q", code, got, want)
	}
}

func TestUnreadErrorsAreWarnedOf(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSession(t)
	s.run(`func bad() error { return errors.New("boom") }; func good() error { return nil }; var kept error; func report() bool { return kept != nil }`)
	for _, c := range [][2]string{
		{`err := tensor.Save("no/such/x.npy", tensor.Ones(3))`, "unchecked error at In[2]:1: "},
		{`x, err := tensor.Load("typo.npy")`, "typo.npy"},
		{`var y, failure = tensor.Load("typo.npy")`, "typo.npy"},
		{`for range 3 { err = bad() }`, "boom"},
		{`for range 3 { z, err := tensor.Load("typo.npy"); x = z }`, "typo.npy"},
		{`for range 3 { err := tensor.Save("no/such/x.npy", tensor.Ones(3)); err = nil }`, "no/such"},
		{`err = bad(); err = good(); if err != nil { panic(err) }`, "boom"},
		{`if err = good(); err == nil { err = bad() }`, "boom"},
		{`func f() { err := good(); _ = err; err = bad() }; f()`, "boom"},
		{`1 + 1`, ""},
		{`err = good()`, ""},
		{`if false { err = bad() }`, ""},
		{`err = bad(); err`, ""},
		{`err = bad(); _ = err`, ""},
		{`x, _ = tensor.Load("typo.npy")`, ""},
		{`if err := bad(); err != nil { x = nil }`, ""},
		{`for err = nil; err == nil; { err = bad() }`, ""},
		{`for { err = bad(); if true { break }; err = good() }; err != nil`, ""},
		{`if true { err = bad() } else { err = good() }; err != nil`, ""},
		{`err = bad(); err = fmt.Errorf("wrapped: %w", err)`, ""},
		{`func() { defer func() { _ = err }(); err = bad() }()`, ""},
		{`func g() (err error) { err = bad(); return }; g()`, ""},
		{`e := errors.New("mine"); var ErrMine = bad()`, ""},
		{`kept = bad(); report()`, ""},
	} {
		warns(t, s, c[0], c[1])
	}
}

func TestSilentNoOpsAreWarnedOf(t *testing.T) {
	s := newSession(t)
	s.run(`x := tensor.Ones(3); const n = 5; const half = 1/2; third := 1/3
		type S struct{ x *tensor.Tensor }
		func (s *S) step() *tensor.Tensor { s.x = s.x.Add(1); return s.x }
		func advance() *tensor.Tensor { x = x.Add(1); return x }
		func twice(x *tensor.Tensor) *tensor.Tensor { return scaled(x, 2) }
		func scaled(x *tensor.Tensor, by float64) *tensor.Tensor { x = x.Mul(by); return x }`)
	const constant = `func(p ...*tensor.Tensor) *tensor.Tensor { return x.Sum() }`
	for _, c := range [][2]string{
		{`for range 2 { x.WithSlice(0, tensor.At(0)); x.Mul(5) }`, "unused result of WithSlice at In[2]:1, Mul at In[2]:1."},
		{`x.CPU(); 1`, "unused result of CPU"},
		{`func f(x *tensor.Tensor) { x.Clamp(0, 1) }`, "unused result of Clamp"},
		{`twice(x); 1`, "unused result of twice"},
		{`x.Mul(5)`, ""},
		{`_ = x.Mul(5); x.Sum().Item(); tensor.Seed(1); (&S{x}).step(); advance(); tensor.Scope(advance); 1`, ""},

		{`x.Mul(1 / 2)`, "1/2 at In[8]:1 is 0"},
		{`x.Pow(-3/2)`, "-3/2 at In[9]:1 is -1"},
		{`a := 2.0; x.Mul(1/n*a)`, "1/n at"},
		{`x.Mul(half)`, "1/2 at In[1]:1"},
		{`x.Mul(float64(third))`, "1/3 at In[1]:1"},
		{`var step float64 = 2/3; scaled(x, math.Sqrt(step))`, "2/3 at"},
		{`tensor.FromSlice([]float64{1/4, 1/4})`, "1/4 at"},
		{`nn.SGD(nn.Linear(1, 1), 1/100)`, "1/100 at"},
		{`step = 0.5; x.Mul(step)`, ""},
		{`x.Mul(1.0/2).Mul(4/2).Sub(n/2).Roll(3/2, 0).Slice(tensor.At(1/2)).Mul([]int{1}[1/2])`, ""},
		{`fmt.Sprint(x, 1/2)`, ""},

		{`for range 3 { _, _ = tensor.ValueAndGrad(` + constant + `, x) }`, "ValueAndGrad at In[19]:1 depends on no parameter"},
		{`tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor { return tensor.Full(p[0].Sum().Item()) }, x)`, "no parameter"},
		{`tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor { return p[0].Sum().Mul(0) }, x, x)`, ""},
	} {
		warns(t, s, c[0], c[1])
	}
}

func TestValuesOnAReloadedPackagesOldCodeAreNamed(t *testing.T) {
	const code = `package h
		type Op struct{ N int }
		func (o *Op) Gain() int { return 1 }
		func Count() int { return 1 }`
	inModule(t, map[string]string{"go.mod": labModule, "h/h.go": code})
	s := newSession(t)
	s.run(`import "lab/h"
		type Gainer interface{ Gain() int }
		op := &h.Op{}; ops := map[string]h.Op{}; bound := op.Gain; count := h.Count; again := &h.Op{}
		boxed := struct{ all []Gainer }{[]Gainer{op}}
		number := h.Count(); var plain any = op.Gain(); var empty Gainer`)
	warns(t, s, `import "lab/h"`, "")
	write(t, "../h/h.go", strings.ReplaceAll(code, "1", "2"))
	warns(t, s, `import "lab/h"; again := &h.Op{}`, "the old code of lab/h is still used by bound, boxed, count, op, ops.")
	warns(t, s, `op.Gain()`, "")
}
