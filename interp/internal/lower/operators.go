package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	tensorops "gokernel/interp/internal/operators"
)

// withMethods turns the calls that stand for operators on tensors into calls of their methods, in a function and
// its closures. From here on the two spellings are the same code.
func withMethods(function *ssa.Function) *ssa.Function {
	for _, block := range function.Blocks {
		for _, instruction := range block.Instrs {
			call, ok := instruction.(*ssa.Call)
			if !ok || call.Call.StaticCallee() == nil {
				continue
			}
			if method, exchanged := tensorops.MethodOf(call.Call.StaticCallee().Object()); method != "" {
				if exchanged {
					slices.Reverse(call.Call.Args)
				}
				call.Call.Value = function.Prog.LookupMethod(call.Type(), nil, method)
			}
		}
	}
	for _, closure := range function.AnonFuncs {
		withMethods(closure)
	}
	return function
}
