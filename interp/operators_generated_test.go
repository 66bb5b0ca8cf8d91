package interp_test

import (
	"flag"
	"fmt"
	"go/token"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

var operatorCells = flag.Int("operator-cells", 8, "how many generated cells of 25 statements are compared with their method forms")

// generatedOperands is valid both in a cell and in a package.
const generatedOperands = `
type T = *tensor.Tensor
type gain float32

var (
	single, double = tensor.FromSlice([]float32{0.1, -2.7, 3}), tensor.FromSlice([]float64{1.0 / 3, 0, -5})
	counts, wave   = tensor.FromSlice([]uint8{1, 200, 7}), tensor.FromSlice([]complex64{1i, 0.3, 2 - 1i})
	column, mean   = tensor.FromSlice([]int32{-3, 2}).Reshape(2, 1), single.Mean()
	step, count, g = 0.3, 3, gain(1.7)
	trace          []int
)

func note[V any](id int, v V) V { trace = append(trace, id); return v }

// Its arguments are evaluated from left to right.
func mirrored(method func(T, any) T, a any, t T) T { return method(t, a) }

// outcome gives the order of the calls, and every bit of the result or the reason why there is none.
func outcome(f func() T) (text string) {
	trace = nil
	defer func() { text += fmt.Sprint(trace, recover()) }()
	t := f()
	return fmt.Sprintf("%v %v %x ", t.DType(), t.Shape(), t.Complex128s())
}
`

// A spelling is one expression, with operators and with methods.
type spelling struct {
	operators, methods string
	precedence         int
}

type operatorGenerator struct {
	*rand.Rand
	calls int
}

var generatedOperators = []struct {
	token          token.Token
	method, mirror string
}{
	{token.ADD, "Add", "Add"}, {token.SUB, "Sub", ""}, {token.MUL, "Mul", "Mul"}, {token.QUO, "Div", ""}, {token.REM, "Mod", ""},
	{token.AND, "And", ""}, {token.OR, "Or", ""}, {token.ADD, "Add", "Add"}, {token.MUL, "Mul", "Mul"},
	{token.LSS, "Less", "Greater"}, {token.LEQ, "LessEqual", "GreaterEqual"}, {token.GTR, "Greater", "Less"}, {token.GEQ, "GreaterEqual", "LessEqual"},
}

// operand has parentheses only where Go's precedence needs them.
func (s spelling) operand(precedence int) string {
	if s.precedence < precedence {
		return "(" + s.operators + ")"
	}
	return s.operators
}

func (g *operatorGenerator) sometimesNoted(s spelling) spelling {
	if g.IntN(4) > 0 {
		return s
	}
	g.calls++
	return spelling{fmt.Sprintf("note(%d, %s)", g.calls, s.operators), fmt.Sprintf("note(%d, %s)", g.calls, s.methods), token.HighestPrec}
}

func (g *operatorGenerator) number() spelling {
	text := pick(g.Rand, []string{"2", "0", "0.1", "1e-3", "'a'", "step", "count", "g", "uint8(3)", "math.Sqrt(step)", "(count + 1)", "mean.Item()"})
	return g.sometimesNoted(spelling{text, text, token.HighestPrec})
}

func (g *operatorGenerator) tensor(depth int, names []string) spelling {
	if depth == 0 {
		name := pick(g.Rand, names)
		return g.sometimesNoted(spelling{name, name, token.HighestPrec})
	}
	x, o := g.tensor(depth-1, names), generatedOperators[g.IntN(len(generatedOperators))]
	binary := func(x, y spelling, methods string) spelling {
		p := o.token.Precedence()
		return g.sometimesNoted(spelling{fmt.Sprintf("%s %s %s", x.operand(p), o.token, y.operand(p+1)), methods, p})
	}
	switch kind := g.IntN(12); {
	case kind == 0:
		return spelling{"- " + x.operand(token.UnaryPrec), x.methods + ".Neg()", token.UnaryPrec}
	case kind == 1:
		return spelling{"^" + x.operand(token.UnaryPrec), x.methods + ".Not()", token.UnaryPrec}
	case kind == 2:
		return spelling{x.operand(token.HighestPrec) + ".Abs()", x.methods + ".Abs()", token.HighestPrec}
	case kind < 7 || o.token == token.AND || o.token == token.OR:
		y := g.tensor(g.IntN(depth), names)
		return binary(x, y, fmt.Sprintf("%s.%s(%s)", x.methods, o.method, y.methods))
	case kind < 9:
		n := g.number()
		return binary(x, n, fmt.Sprintf("%s.%s(%s)", x.methods, o.method, n.methods))
	case o.mirror == "":
		n := g.number()
		return binary(n, x, fmt.Sprintf("tensor.%s(%s, %s)", o.method, n.methods, x.methods))
	}
	n := g.number()
	return binary(n, x, fmt.Sprintf("mirrored(T.%s, %s, %s)", o.mirror, n.methods, x.methods))
}

// body gives a function's body twice. It has a chain of declarations, and an assignment to an element.
func (g *operatorGenerator) body() (operators, methods string) {
	names := []string{"single", "single", "double", "double", "counts", "column", "mean"}
	if g.IntN(8) == 0 {
		names = append(names, "wave")
	}
	first, second := g.tensor(g.IntN(4), names), g.tensor(1+g.IntN(2), append(names, "a", "a", "a", "a"))
	o, value := generatedOperators[g.IntN(7)], g.tensor(g.IntN(2), append(names, "b"))
	const shape = "a := %s; b := %s; list := []T{a, b}; %s; return list[1]"
	return fmt.Sprintf(shape, first.operators, second.operators, fmt.Sprintf("list[note(0, 1)] %s= %s", o.token, value.operators)),
		fmt.Sprintf(shape, first.methods, second.methods, fmt.Sprintf("i := note(0, 1); list[i] = list[i].%s(%s)", o.method, value.methods))
}

// generatedCell gives the declaration of a list of functions, in both spellings.
func generatedCell(seed int) (operators, methods string) {
	g := &operatorGenerator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	for range 25 {
		a, b := g.body()
		operators, methods = operators+"func() T { "+a+" },\n", methods+"func() T { "+b+" },\n"
	}
	const shape = "var generated = []func() T{\n%s}"
	return fmt.Sprintf(shape, operators), fmt.Sprintf(shape, methods)
}

func TestGeneratedOperatorsMatchTheirMethodForms(t *testing.T) {
	s := newSession(t)
	s.run(generatedOperands)
	outcomes := func(cell string) []string {
		printed(t, func() { s.run(cell) }, &os.Stderr) // such as that a < b < c is odd
		return strings.Split(s.run(`all := ""; for _, f := range generated { all += outcome(f) + "\n" }; strings.TrimSpace(all)`), "\n")
	}
	results, total := 0, 0
	for seed := range *operatorCells {
		operators, methods := generatedCell(seed)
		want := outcomes(methods)
		for _, cell := range []string{operators, s.plain(operators)} {
			for i, got := range outcomes(cell) {
				if got != want[i] {
					t.Fatalf("seed %d: %s\ngave %s\nwant %s", seed, strings.Split(operators, "\n")[i+1], got, want[i])
				}
			}
		}
		results, total = results+strings.Count(strings.Join(want, ""), "<nil>"), total+len(want)
	}
	t.Logf("%d of %d gave a tensor, and the rest the same error", results, total)
	if results < total/2 {
		t.Error("too few")
	}
}
