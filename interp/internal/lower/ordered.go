package lower

import (
	"cmp"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// orderedFunctions has the real package slices for each basic element type, by the functions' names.
// They use only operators, so they serve named types too.
var orderedFunctions = map[reflect.Kind]map[string]any{
	reflect.Int8: slicesOf[int8](), reflect.Int16: slicesOf[int16](), reflect.Int32: slicesOf[int32](), reflect.Int64: slicesOf[int64](),
	reflect.Uint8: slicesOf[uint8](), reflect.Uint16: slicesOf[uint16](), reflect.Uint32: slicesOf[uint32](), reflect.Uint64: slicesOf[uint64](),
	reflect.Float32: slicesOf[float32](), reflect.Float64: slicesOf[float64](), reflect.String: slicesOf[string](),
}

func slicesOf[E cmp.Ordered]() map[string]any {
	return map[string]any{
		"Sort": slices.Sort[[]E], "IsSorted": slices.IsSorted[[]E], "BinarySearch": slices.BinarySearch[[]E],
		"Min": slices.Min[[]E], "Max": slices.Max[[]E], "Index": slices.Index[[]E], "Contains": slices.Contains[[]E],
		"Equal": slices.Equal[[]E], "Compare": slices.Compare[[]E],
	}
}

// emitOrdered reports whether a call is of one of those. An estimate gets their source instead, which it can probe.
func (f *function) emitOrdered(in *ssa.Call) bool {
	call := in.Common()
	callee := calleeOf(call)
	if callee == nil || packageOf(callee) != "slices" || len(call.Args) == 0 || f.newHook != nil {
		return false
	}
	t := f.layout(call.Args[0].Type())
	if t.Kind() != reflect.Slice {
		return false
	}
	code, ok := orderedFunctions[sizedKind(t.Elem())][callee.Name()]
	if !ok {
		return false
	}
	f.setSite(f.here())
	f.ifInterrupted(f.here(), (*rt.Frame).Poll)
	if callee.Name() == "Sort" {
		f.emitTell(func(frame *rt.Frame) { frame.Called((*rt.Frame).Changing, "whatever slices.Sort changed") })
	}
	function := mirror.Reinterpret(reflect.ValueOf(code), f.layout(call.Signature()))
	f.emitCall(f.registersOf(in), f.symbol(function), f.uses(call.Args...))
	return true
}
