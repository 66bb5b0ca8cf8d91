package operators

import (
	"go/token"
	"go/types"
	"strings"
)

// Rewritten code does not call a method itself, but a function that stands in for it: ·Add(x, y) for x.Add(y), and
// ··Mul(2, x) for x.Mul(2). That keeps the operands in their order. It also keeps checking linear, since go/types
// prints the whole receiver of each call, which is quadratic in a long sum. No cell can spell or shadow such a name.
const (
	hidden       = "·"
	hiddenImport = hidden + "tensor"
)

func standInName(method string, exchanged bool) string {
	if exchanged {
		return hidden + hidden + method
	}
	return hidden + method
}

// newStandIns declares them in a package of their own. It has the path of package tensor, for the sake of warnings.
func newStandIns(tensor *types.Package) *types.Scope {
	pkg, t := types.NewPackage(TensorPath, tensor.Name()), types.NewPointer(tensor.Scope().Lookup("Tensor").Type())
	operand, other := types.NewParam(token.NoPos, pkg, "", t), types.NewParam(token.NoPos, pkg, "", types.Universe.Lookup("any").Type())
	declare := func(name string, parameters ...*types.Var) {
		signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(parameters...), types.NewTuple(operand), false)
		pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, name, signature))
	}
	for _, name := range unaryMethods {
		declare(standInName(name, false), operand)
	}
	for _, m := range binaryMethods {
		if m.masks {
			declare(standInName(m.name, false), operand, operand)
		} else {
			declare(standInName(m.name, false), operand, other)
		}
		if m.mirror != "" {
			declare(standInName(m.mirror, true), other, operand)
		}
	}
	return pkg.Scope()
}

// MethodOf gives the name of the method of *tensor.Tensor that a function stands in for, or "".
// The receiver is the first argument or, if exchanged is set, the second.
func MethodOf(function types.Object) (method string, exchanged bool) {
	if function == nil || function.Pkg() == nil || function.Pkg().Path() != TensorPath || !strings.HasPrefix(function.Name(), hidden) {
		return "", false
	}
	return strings.CutPrefix(strings.TrimPrefix(function.Name(), hidden), hidden)
}
