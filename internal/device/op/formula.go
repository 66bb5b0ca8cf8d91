package op

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
)

// A Formula is the gradient of an operand. It is written as a Go expression in operations, numbers, the
// gradient g of the result, the operands a, b and c, and the result y.
//
// Complex operands and results stand for their conjugates. That is PyTorch's convention, and makes the
// formula of an analytic function the same as for real numbers.
//
// In a product or quotient the gradient goes on the left. It is then a ChainMul or ChainDiv, and a zero stays zero.
type Formula struct {
	Op       *Op // applied to Args, unless it is nil
	Args     []*Formula
	Variable Variable
	Number   any // an int, float64 or complex128, if there is neither Op nor Variable
}

// A Variable is a name in a formula.
type Variable byte

// The variables, besides those of Operand.
const (
	Incoming Variable = 'g'
	Outcome  Variable = 'y'
)

// Operand is the variable of operand i.
func Operand(i int) Variable { return Variable('a' + i) }

// Reads reports whether a variable occurs in f.
func (f *Formula) Reads(v Variable) bool {
	for _, arg := range f.Args {
		if arg.Reads(v) {
			return true
		}
	}
	return f.Variable == v
}

// Gradient returns the formula for operand i, or nil if no gradient reaches it.
func (o *Op) Gradient(i int) *Formula {
	o.parse.Do(func() {
		for text := range strings.SplitSeq(o.Grad, ";") {
			var formula *Formula
			if strings.TrimSpace(text) != "" {
				formula = parseFormula(text)
			}
			o.gradients = append(o.gradients, formula)
		}
	})
	if i >= len(o.gradients) {
		return nil
	}
	return o.gradients[i]
}

var operators = map[token.Token]string{
	token.ADD: "Add", token.SUB: "Sub", token.MUL: "Mul", token.QUO: "Div", token.LAND: "And", token.LOR: "Or",
	token.EQL: "Equal", token.NEQ: "NotEqual",
	token.LSS: "Less", token.LEQ: "LessEqual", token.GTR: "Greater", token.GEQ: "GreaterEqual",
}

// parseFormula panics on a mistake in the table, which the tests find.
func parseFormula(text string) *Formula {
	expression, err := parser.ParseExpr(text)
	if err != nil {
		panic(fmt.Errorf("op: formula %q: %w", text, err))
	}
	return formulaOf(expression)
}

func formulaOf(expression ast.Expr) *Formula {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return formulaOf(e.X)
	case *ast.Ident:
		return &Formula{Variable: Variable(e.Name[0])}
	case *ast.BasicLit:
		return &Formula{Number: numberOf(e)}
	case *ast.UnaryExpr:
		return call("Neg", e.X)
	case *ast.BinaryExpr:
		return chained(call(operators[e.Op], e.X, e.Y))
	case *ast.CallExpr:
		return call(e.Fun.(*ast.Ident).Name, e.Args...)
	}
	panic(fmt.Sprintf("op: a formula cannot hold a %T", expression))
}

// chained leaves a gradient that meets a number alone, since a formula's numbers are finite.
func chained(f *Formula) *Formula {
	if f.Args[0].Reads(Incoming) && f.Args[1].Number == nil {
		switch f.Op {
		case Mul:
			f.Op = ChainMul
		case Div:
			f.Op = ChainDiv
		}
	}
	return f
}

func call(name string, args ...ast.Expr) *Formula {
	f := &Formula{Op: table[name]}
	if f.Op == nil {
		panic("op: a formula calls the unknown operation " + name)
	}
	for _, arg := range args {
		f.Args = append(f.Args, formulaOf(arg))
	}
	return f
}

func numberOf(literal *ast.BasicLit) any {
	z, _ := strconv.ParseComplex(literal.Value, 128) // the parser has checked it
	switch literal.Kind {
	case token.INT:
		return int(real(z))
	case token.FLOAT:
		return real(z)
	}
	return z
}
