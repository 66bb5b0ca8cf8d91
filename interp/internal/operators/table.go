package operators

import (
	"go/token"
	"go/types"
	"sync"
)

// TensorPath is the import path of package tensor.
const TensorPath = "gokernel/tensor"

// A method is what a binary operator stands for.
type method struct {
	name string
	// mirror gives the same result with the operands exchanged. Where there is none, package tensor
	// has a function with the method's name, for a number on the left.
	mirror string
	masks  bool // it takes no number
}

var binaryMethods = map[token.Token]method{
	token.ADD: {name: "Add", mirror: "Add"},
	token.SUB: {name: "Sub"},
	token.MUL: {name: "Mul", mirror: "Mul"},
	token.QUO: {name: "Div"},
	token.REM: {name: "Mod"},
	token.LSS: {name: "Less", mirror: "Greater"},
	token.LEQ: {name: "LessEqual", mirror: "GreaterEqual"},
	token.GTR: {name: "Greater", mirror: "Less"},
	token.GEQ: {name: "GreaterEqual", mirror: "LessEqual"},
	token.AND: {name: "And", masks: true},
	token.OR:  {name: "Or", masks: true},
}

var unaryMethods = map[token.Token]string{token.SUB: "Neg", token.XOR: "Not"}

// cures are for the operators that tensors do not have.
var cures = map[token.Token]string{
	token.XOR:     "write a.Pow(b) for a power, or a.Xor(b) for masks",
	token.AND_NOT: "write a & ^b",
	token.SHL:     "multiply by a power of two",
	token.SHR:     "write a.FloorDiv(b) with a power of two",
	token.LAND:    "write a & b for masks. " + conditionCure,
	token.LOR:     "write a | b for masks. " + conditionCure,
	token.NOT:     "write ^a for a mask. " + conditionCure,
	token.EQL:     "write a.Equal(b) for a mask, or a.Item() == b for a bool",
	token.NEQ:     "write a.NotEqual(b) for a mask, or a.Item() != b for a bool",
}

const conditionCure = "For a bool, compare a tensor's one element, as in x.Norm().Item() < tol or mask.Any().Item() != 0"

// binaryOf gives the + of += and of ++, and ILLEGAL for = and :=.
func binaryOf(assignment token.Token) token.Token {
	switch {
	case assignment == token.INC:
		return token.ADD
	case assignment == token.DEC:
		return token.SUB
	case token.ADD_ASSIGN <= assignment && assignment <= token.AND_NOT_ASSIGN:
		return assignment - token.ADD_ASSIGN + token.ADD
	}
	return token.ILLEGAL
}

func isComparison(operator token.Token) bool { return operator.Precedence() == token.LSS.Precedence() }

// IsTensor reports whether t is *tensor.Tensor.
func IsTensor(t types.Type) bool {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	return ok && named.Obj().Name() == "Tensor" && named.Obj().Pkg().Path() == TensorPath
}

// isNumber also accepts a type parameter that only numbers satisfy.
func isNumber(t types.Type) bool { return types.Satisfies(types.Default(t), numbers()) }

var numbers = sync.OnceValue(func() *types.Interface {
	var terms []*types.Term
	for kind := types.Int; kind <= types.Complex128; kind++ {
		terms = append(terms, types.NewTerm(true, types.Typ[kind]))
	}
	return types.NewInterfaceType(nil, []types.Type{types.NewUnion(terms)}).Complete()
})

func isValid(t types.Type) bool { return t != nil && t.Underlying() != types.Typ[types.Invalid] }
