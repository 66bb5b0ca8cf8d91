package mirror

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

var basics = map[types.BasicKind]reflect.Type{
	types.Bool:          reflect.TypeFor[bool](),
	types.Int:           reflect.TypeFor[int](),
	types.Int8:          reflect.TypeFor[int8](),
	types.Int16:         reflect.TypeFor[int16](),
	types.Int32:         reflect.TypeFor[int32](),
	types.Int64:         reflect.TypeFor[int64](),
	types.Uint:          reflect.TypeFor[uint](),
	types.Uint8:         reflect.TypeFor[uint8](),
	types.Uint16:        reflect.TypeFor[uint16](),
	types.Uint32:        reflect.TypeFor[uint32](),
	types.Uint64:        reflect.TypeFor[uint64](),
	types.Uintptr:       reflect.TypeFor[uintptr](),
	types.Float32:       reflect.TypeFor[float32](),
	types.Float64:       reflect.TypeFor[float64](),
	types.Complex64:     reflect.TypeFor[complex64](),
	types.Complex128:    reflect.TypeFor[complex128](),
	types.String:        reflect.TypeFor[string](),
	types.UnsafePointer: reflect.TypeFor[unsafe.Pointer](),
}

var chanDirs = map[types.ChanDir]reflect.ChanDir{
	types.SendRecv: reflect.BothDir,
	types.SendOnly: reflect.SendDir,
	types.RecvOnly: reflect.RecvDir,
}

// A converter gives the reflect type for a part of a type.
type converter func(types.Type) reflect.Type

// compose makes the unnamed type t from its parts, with reflect alone. A struct
// gets numbered fields, and an interface no methods.
func compose(t types.Type, part converter) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		if basic, ok := basics[t.Kind()]; ok {
			return basic
		}
	case *types.Pointer:
		return reflect.PointerTo(part(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(part(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), part(t.Elem()))
	case *types.Map:
		return reflect.MapOf(part(t.Key()), part(t.Elem()))
	case *types.Chan:
		return reflect.ChanOf(chanDirs[t.Dir()], part(t.Elem()))
	case *types.Signature:
		return reflect.FuncOf(convertAll(t.Params(), part), convertAll(t.Results(), part), t.Variadic())
	case *types.Struct:
		return reflect.StructOf(withTypes(numberedFields(t), t, part))
	case *types.Interface:
		return reflect.TypeFor[any]()
	}
	failf("%v has no run-time representation", t)
	return nil
}

func convertAll(vars *types.Tuple, part converter) []reflect.Type {
	converted := make([]reflect.Type, vars.Len())
	for i := range converted {
		converted[i] = part(vars.At(i).Type())
	}
	return converted
}

// numberedFields names the fields of s as a layout does.
func numberedFields(s *types.Struct) []reflect.StructField {
	fields := make([]reflect.StructField, s.NumFields())
	for i := range fields {
		fields[i].Name = "F" + strconv.Itoa(i)
	}
	return fields
}

// declaredFields names the fields of s as its declaration does.
func declaredFields(s *types.Struct) []reflect.StructField {
	fields := make([]reflect.StructField, s.NumFields())
	for i := range fields {
		f := s.Field(i)
		fields[i] = reflect.StructField{Name: f.Name(), PkgPath: privateTo(f), Tag: reflect.StructTag(s.Tag(i)), Anonymous: f.Embedded()}
	}
	return fields
}

func withTypes(fields []reflect.StructField, s *types.Struct, part converter) []reflect.StructField {
	for i := range fields {
		fields[i].Type = part(s.Field(i).Type())
	}
	return fields
}

// withReceiver gives the func type fn with a new first parameter.
func withReceiver(receiver, fn reflect.Type) reflect.Type {
	return reflect.FuncOf(slices.AppendSeq([]reflect.Type{receiver}, fn.Ins()), slices.Collect(fn.Outs()), fn.IsVariadic())
}
