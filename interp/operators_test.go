package interp_test

import (
	"fmt"
	"strings"
	"testing"

	"gokernel/interp"
)

const withOperands = `
	type T = *tensor.Tensor
	x := tensor.FromSlice([]float32{1, 2, 4})
	var trace string
	func note[V any](name string, v V) V { trace += name; return v }
	func id[V any](v V) V { return v }
	func pair[V any](v V) (V, bool) { return v, true }`

func newSessionWithOperands(t *testing.T) *session {
	s := newSession(t)
	s.run(withOperands)
	return s
}

func TestOperatorsWorkWhereverAnExpressionCanStand(t *testing.T) {
	s := newSessionWithOperands(t)
	for _, c := range [][2]string{
		{"y := 1 + 2*x - x/2", "[2.5 4 7]"},
		{"y := 8/x + 7%x - -x", "[9 7 9]"},
		{"y := (1 < x) & ^(x >= 4) | (x <= 1)", "[1 1 0]"},
		{"y := 2.5 - x.To(tensor.Uint8)", "[1.5 0.5 -1.5]"},
		{"type metres float32; const k = 'a' - 95; y := metres(0.5)*x*k + time.Nanosecond + uint8(1)", "[3 4 6]"},
		{"y := x; y += x; y -= 1; y *= y; y /= 2; y %= 4; y++; y++; y--", "[1.5 1.5 1.5]"},
		{"y := x > 1; y &= x < 4; y |= x < 2", "[1 1 0]"},
		{"y := func(u T) T { v := u * u; return v + 1 }(x - 1)", "[1 2 10]"},
		{"func scaled[N ~int | ~float64](u T, n N) T { v := n * u; return n - v }; y := scaled(x, 2) + scaled(x, 0.5)", "[0 -2.5 -7.5]"},
		{"type box[V any] struct{ t T }; func (b *box[V]) grow() { b.t *= 2 }; b := box[int]{x}; b.grow(); y := b.t", "[2 4 8]"},
		{"a := id(x + 1); b, ok := pair(a * 2); c := append([]T{}, b-1)[0:]; p := &c[0]; y := *p + len(c); _ = ok", "[4 6 10]"},
		{"func two[A, B any](a A, b B) B { return b }; a := two[int](1, x+1); y := a * a", "[4 9 25]"},
		{"n := (x + x).Size(); m := n*2 + 1; y := m - x", "[6 5 3]"},
		{"y := x; for _, u := range slices.Repeat([]T{x}, (x + 1).Size()-1) { for _, v := range id([]T{u}) { y += v * u } }", "[3 10 36]"},
		{"y := x; for _, n := range (x + 1).Shape() { for _, m := range (x * n).Shape() { y += m } }", "[4 5 7]"},
		{"var y T; switch v := any(x + 1).(type) { case T: y = v * v }", "[4 9 25]"},
		{"c := make(chan T, 1); c <- x * 2; var y T; select { case v := <-id(c): y = v + 1 }", "[3 5 9]"},
		{"m := map[int]T{(x + 1).Size(): x + 2}; v, ok := id(m)[3]; y := v * 2; _ = ok", "[6 8 12]"},
		{"var y = late + twice(); var late = 1 - x; func twice() T { return 2 * late }", "[0 -3 -9]"},
		{"y := x; if y += 1; y.Size() > 0 { for i := 0; i < 2; y *= 2 { i++ } }", "[8 12 20]"},
		{"y := x; for u := range slices.Values([]T{x}) { y += -u * u }", "[0 -2 -12]"},
		{"y := x; again: []T{x}[id(0)] += 1; if y += y; y.Max().Item() < 16 { goto again }", "[4 8 16]"},
		{"var y, list = last(), []T{x + 1}; func last() T { list[id(0)] *= 2; return 0 + list[0] }", "[4 6 10]"},
		{"y := x; { tensor := 3; y = tensor - y }", "[2 1 -1]"},
		{"y := x; func() { defer func(u T) { y = u }(y * 3); y = nil }()", "[3 6 12]"},
		{"_, g := tensor.ValueAndGrad(func(p ...T) T { return (1/p[0] + 3*p[0]*p[0]).Sum() }, x); y := g[0]", "[5 11.75 23.9375]"},
	} {
		for _, code := range []string{c[0], s.plain(c[0])} {
			s.run(code)
			if got := s.run("fmt.Sprint(y.Float64s())"); got != c[1] {
				t.Errorf("%s\ngave %s, want %s", code, got, c[1])
			}
		}
	}
}

func TestOperatorsKeepGosOrderOfEvaluation(t *testing.T) {
	s := newSessionWithOperands(t)
	s.run("type holder struct{ t T }")
	for _, c := range [][3]string{
		{`y := note("a", 2) * note("b", x) - note("c", 1)/note("d", x)`, "abcd", "[1 3.5 7.75]"},
		{`y := note("a", 2) < note("b", x)`, "ab", "[0 0 1]"},
		{`c := make(chan int, 1); c <- 2; y := <-c + func() T { return x * len(c) }()`, "", "[2 2 2]"},
		{`k := 4.0; y := math.Sqrt(k) * func() T { k = 9; return x }()`, "", "[2 4 8]"},
		{`y := x; y = func() int { y = x * 10; return 2 }() * (y + 1)`, "", "[22 42 82]"},
		{`a := []T{x}; a[note("a", 0)] += note("b", x); y := a[0]`, "ab", "[2 4 8]"},
		{`m := map[string]T{"k": x}; note("a", m)[note("b", "k")] *= note("c", 2); y := m["k"]`, "abc", "[2 4 8]"},
		{`h := &holder{x}; note("a", h).t--; *note("b", &h.t) -= 1; y := h.t`, "ab", "[-1 0 2]"},
		{`a, v1 := []T{x}, 3; for i := 0; i < 2; a[note("a", 0)] += v1 { i++ }; y := a[0]`, "aa", "[7 8 10]"},
		{`m := map[bool]T{true: x}; m[len(m) > 0 || note("a", true)] += 1; y := m[true]`, "", "[2 3 5]"},
		{`a := []T{x, x}; a[int((note("a", x)-1).Min().Item())] += 1; y := a[0]`, "a", "[2 3 5]"},
	} {
		for _, code := range []string{c[0], s.plain(c[0])} {
			s.run(`trace = ""`)
			s.run(code)
			if got, want := s.run("fmt.Sprint(trace, y.Float64s())"), c[1]+c[2]; got != want {
				t.Errorf("%s\ngave %s, want %s", code, got, want)
			}
		}
	}
}

func TestAMistakenOperatorIsPointedAt(t *testing.T) {
	s := newSessionWithOperands(t)
	for code, want := range map[string]string{
		"if x.Norm() ‸< 1e-3 {}":                     "x.Norm().Item() < tol",
		"for y := x - 1; (1 ‸> y.Max()); {}":         "Item()",
		"switch { case x ‸> 0: }":                    "Item()",
		"small := x < 1; if ‸small {}":               "Item()",
		"if true ‸&& x.Norm() < 1 {}":                "Item()",
		"func f() bool { return x.Norm() ‸< 1 }":     "cannot use x.Norm() < 1 (value of type *tensor.Tensor) as bool value in return statement. For a bool",
		"math.Sqrt(1 ‸- 2*x.Sum())":                  "cannot use 1 - 2 * x.Sum() (value of type *tensor.Tensor) as float64",
		"total := 0.0; total ‸+= x":                  "Item()",
		"y := ‸!(x > 0)":                             "write ^a",
		"y := x + 1; y ‸^ 2":                         "a.Pow(b)",
		"x ‸<<= 1":                                   "not defined on tensors",
		"x ‸== 0":                                    "a.Equal(b)",
		"x > 0 ‸& x < 1":                             "(x > 0) & (y > 0)",
		`x ‸+ "one"`:                                 "not a value of type string",
		"x * ‸(1 << 70)":                             "as int value (overflows)",
		"x ‸* nil":                                   "not nil",
		"x ‸* any(2)":                                "not a value of type any",
		"func f[V any](v V) T { return v ‸* x }":     "not a value of type V",
		"x ‸+ 1; x":                                  "not used",
		"id(struct{ t T }{x}).t ‸+= 1":               "cannot assign",
		"x + 1 - ‸missing":                           "undefined: missing",
		"(2 - x).‸Missing()":                         "(2 - x).Missing undefined",
		"(note(``, 2) * note(``, x)).‸Missing()":     "(note(``, 2) * note(``, x)).Missing undefined",
		"var a = ‸a + x":                             "undefined: a",
		"func f[V T | int](v V) V { return ‸v + v }": "operator + not defined",
	} {
		code, cursor := atCursor(code)
		if places := s.fails(code, fmt.Sprintf("TypeError: In[%d]:1:%d: ", s.count+1, cursor+1), want); len(places) != 1 {
			t.Errorf("%s\nhas %d errors", code, len(places))
		}
	}
}

func TestAnOperatorFailsAtItsOwnLine(t *testing.T) {
	s := newSessionWithOperands(t)
	s.run("func f(u T) T {\n\treturn x +\n\t\t2*u -\n\t\tx\n}")
	places := s.fails("y := 1 +\n\tx*\n\t\tf(tensor.Ones(2))", "TensorError: In[2]:2: tensor.Add: the shapes")
	want := []interp.Place{{Cell: 3, Line: 3, Text: "\t\tf(tensor.Ones(2))"}, {Cell: 2, Line: 2, Function: "f", Text: "\treturn x +"}}
	if fmt.Sprint(places) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", places, want)
	}
	for _, operator := range []string{"*", "-"} {
		places = s.fails("y := x +\n\tid(2)"+operator+"\n\t\tid[T](nil)", "the tensor is nil")
		if len(places) != 1 || places[0].Line != 2 {
			t.Errorf("%s failed at %v", operator, places)
		}
	}
}

func TestOperatorsAreWarnedOf(t *testing.T) {
	s := newSessionWithOperands(t)
	for _, c := range [][2]string{
		{"x+1 == x", "a.Equal(b)"},
		{"x != (x.Abs())", "!= at In[3]:1 compares pointers"},
		{"func f() bool { return id(2)*id(x) == x }", "a.Equal(b)"},
		{"y := x; x == y || x == nil || x+1 == nil || id(x) == x", ""},
		{"1 / 2 * x", "1/2 at In[6]:1 is 0"},
		{"0 < x < 1", "(0 < x) & (x < 1)"},
		{"x > x & (x > 1)", "> compares the mask that & gives"},
		{"(0 < x) & (x < 1)", ""},
	} {
		warns(t, s, c[0], c[1])
	}
	s.expect("y := x; fmt.Sprint(x == y, x != y)", "true false")
}

func TestOperatorsInLaterCellsSessionsAndEstimates(t *testing.T) {
	s := newSessionWithOperands(t)
	s.run("func step(u T) T { return 2 * u }; func twice(u T) T { return step(u) + step(u) }; func shift[N int | float64](n N) T { return n - x }")
	s.run("func step(u T) T { return 3 * u }")
	s.run("size := 2")
	s.run("var size = tensor.Ones(size * 2)") // where the old size is a number
	s.run("var size = size + 1")
	s.expect("size.Sum().Item()", "8")
	s.run("x := x + 1; gain := 1 / x; scale := func(u T) T { return id(2) * id(u) * gain }")
	for _, s := range []func() *session{func() *session { return s }, s.restarted} {
		s().expect("fmt.Sprint((twice(x) + shift(1) + scale(x)).Float64s())", "[13 18 28]")
	}

	s = newSessionWithOperands(t)
	const start = "u := tensor.Ones(512, 512); for range 10000 { "
	withOperators := s.estimate(start + "u -= id(0.5) * id(u.Roll(1, 0)) / (1 - u) }")
	withMethods := s.estimate(start + "u = u.Sub(id(u.Roll(1, 0)).Mul(id(0.5)).Div(tensor.Sub(1, u))) }")
	if a, b := withOperators.Device.Peak, withMethods.Device.Peak; a != b || a < 1<<20 || withOperators.Partial {
		t.Errorf("the peak is %d with operators, and %d with methods; notes: %q", a, b, withOperators.Notes)
	}
}

func TestTheEditorKnowsTheTypesOfOperators(t *testing.T) {
	s := newSessionWithOperands(t)
	for _, code := range []string{
		"(2*x + 1).Rol‸",
		"a := x * 2; b := id(1 - a); c := -b\nc.Rol‸",
		"func f(u T) { v := u / 2; if true { (v < 1).Rol‸",
		"a := x + 1\nfunc f() { a.Rol‸",
		"if x < 1 {}; a := x + 1; a.Rol‸",
	} {
		code, cursor := atCursor(code)
		if got, _ := s.Complete(code, cursor); len(got) != 1 || got[0].Text != "Roll" {
			t.Errorf("%s\ncompletes to %v", code, got)
		}
	}
	for code, want := range map[string]string{
		"a := 1 - x; b := a * a\nb‸": "var b *tensor.Tensor",
		"n := (x + x).Size()\nn‸":    "var n int",
		"(x - 1).Roll(1, ‸":          "Roll(",
	} {
		if got := s.Describe(atCursor(code)); !strings.Contains(got, want) {
			t.Errorf("%s\nis described as %q", code, got)
		}
	}
}

func TestAPackageIsToldTheMethodForm(t *testing.T) {
	inModule(t, map[string]string{
		"go.mod": labModule,
		"solver/a.go": "package solver\nimport \"gokernel/tensor\"\nfunc Step(x *tensor.Tensor, a float64) *tensor.Tensor {\n" +
			"\ty := x - a*(x+1)\n\ty /= 1 - y\n\treturn y\n}",
	})
	places := newSession(t).fails(`import "lab/solver"`, "a.go:4:9: operators on tensors work only in cells",
		"write x.Sub(x.Add(1).Mul(a)) ", "a.go:5:4: ", "write y = y.Div(tensor.Sub(1, y)) ")
	if len(places) != 2 {
		t.Errorf("the errors are at %v", places)
	}
}
