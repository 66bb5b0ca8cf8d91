package lower

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/rt"
)

// lendArguments passes the arguments of borrowing calls as they are. Otherwise the y of x.Add(y) would
// be put in an interface, and that of fmt.Println(y) in a slice too, and escape.
func (f *function) lendArguments() {
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			if call, ok := instruction.(*ssa.Call); ok && borrows(call.Common()) {
				f.lend(call.Common())
			}
		}
	}
}

func borrows(call *ssa.CallCommon) bool {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name() == "append"
	}
	callee := calleeOf(call)
	return callee == check.Show || library.Has(callee, library.Borrows)
}

// onlyRecords reports whether an instruction is a tensor operation that computes nothing and keeps no argument.
func onlyRecords(instruction ssa.Instruction) bool {
	call, ok := instruction.(*ssa.Call)
	if !ok {
		return false
	}
	callee := calleeOf(call.Common())
	return library.Has(callee, library.Lazy) && library.Has(callee, library.Borrows) && packageOf(callee) == "gokernel/tensor"
}

// feedsOperations reports whether a value is read by such operations alone.
func feedsOperations(v ssa.Value) bool {
	for _, reader := range *v.Referrers() {
		if boxed, ok := reader.(*ssa.MakeInterface); !onlyRecords(reader) && (!ok || !feedsOperations(boxed)) {
			return false
		}
	}
	return len(*v.Referrers()) > 0
}

// calleeOf is the declared function or concrete method that is called, or nil.
func calleeOf(call *ssa.CallCommon) *types.Func {
	if static, ok := call.Value.(*ssa.Function); ok {
		return declaredAs(static)
	}
	return nil
}

func packageOf(function *types.Func) string { return function.Pkg().Path() }

func (f *function) lend(call *ssa.CallCommon) {
	args := slices.Clone(call.Args)
	_, isAppend := call.Value.(*ssa.Builtin)
	if call.Signature().Variadic() {
		last := len(args) - 1
		if elements, ok := f.unpack(args[last]); ok {
			args = append(args[:last], elements...)
		} else if isAppend {
			return
		}
	}
	if !isAppend {
		for i, arg := range args {
			if boxed, ok := arg.(*ssa.MakeInterface); ok && len(*boxed.Referrers()) == 1 && f.needsNoBox(boxed) {
				f.elided[boxed], args[i] = true, boxed.X
			}
		}
	}
	f.lent[call] = append([]ssa.Value{}, args...)
}

// spreads reports whether a lent call still ends with the slice of its variadic arguments, as x.WithSlice(y, indices...) does.
func spreads(call *ssa.CallCommon, lent []ssa.Value) bool {
	last := len(call.Args) - 1
	return call.Signature().Variadic() && len(lent) == len(call.Args) && lent[last] == call.Args[last]
}

// needsNoBox reports whether reflect's own conversion to the interface gives the right dynamic type.
func (f *function) needsNoBox(boxed *ssa.MakeInterface) bool {
	_, isBasic := boxed.X.Type().(*types.Basic)
	return f.layout(boxed.Type()) == reflect.TypeFor[any]() && (isBasic || isTensor(boxed.X.Type()) && f.layout(boxed.X.Type()) == rt.TensorType)
}

func isTensor(t types.Type) bool {
	return types.TypeString(types.Unalias(t), nil) == "*gokernel/tensor.Tensor"
}

// unpack finds the values in the slice that a variadic call makes, and elides the making.
func (f *function) unpack(variadic ssa.Value) (elements []ssa.Value, ok bool) {
	if constant, isConstant := variadic.(*ssa.Const); isConstant {
		return nil, constant.IsNil()
	}
	slice, ok := variadic.(*ssa.Slice)
	if !ok || !isVarargs(slice.X) {
		return nil, false
	}
	array := slice.X.(*ssa.Alloc)
	f.elided[slice], f.elided[array] = true, true
	for _, referrer := range *array.Referrers() { // in the order of the elements
		if element, ok := referrer.(*ssa.IndexAddr); ok {
			store := (*element.Referrers())[0].(*ssa.Store)
			f.elided[element], f.elided[store] = true, true
			elements = append(elements, store.Val)
		}
	}
	return elements, true
}

// isVarargs recognises the array behind a variadic call. Its comment could also be a variable's name,
// but then a slice of it would have a position in the source.
func isVarargs(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return false
	}
	for _, use := range slices.Backward(*array.Referrers()) {
		if slice, ok := use.(*ssa.Slice); ok {
			return !slice.Pos().IsValid()
		}
	}
	return false
}

// operandsOf lists the values that an instruction's code reads.
func (f *function) operandsOf(instruction ssa.Instruction) (values []ssa.Value) {
	if f.elided[instruction] {
		return nil
	}
	if call, ok := instruction.(*ssa.Call); ok && f.lent[call.Common()] != nil {
		return f.lent[call.Common()]
	}
	for _, operand := range instruction.Operands(nil) {
		if *operand != nil {
			values = append(values, *operand)
		}
	}
	return values
}
