package lower

import (
	"go/types"
	"reflect"
	"strings"

	"gokernel/interp/internal/readable"
)

var operandsType = reflect.TypeFor[[]any]()

// printingReadably has the printing functions of fmt and log show the tensors in their operands. It returns any other function as it is.
func printingReadably(function *types.Func, code reflect.Value) reflect.Value {
	t, name := code.Type(), function.Name()
	last := t.NumIn() - 1
	if path := packageOf(function); path != "fmt" && path != "log" || !t.IsVariadic() || t.In(last) != operandsType || strings.Contains(strings.ToLower(name), "scan") {
		return code
	}
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		operands := in[last].Interface().([]any)
		if strings.HasSuffix(name, "f") {
			operands = readable.Operands(in[last-1].String(), operands)
		} else {
			operands = readable.Values(operands)
		}
		return code.CallSlice(append(in[:last:last], reflect.ValueOf(operands)))
	})
}
