package mirror

import (
	"reflect"

	"gokernel/interp/internal/mirror/internal/abi"
)

// Reinterpret gives v as a value of another type with the same memory layout.
// If v is addressable, the result is the same variable. It panics if the two
// types plainly differ, but does not compare them part by part.
func Reinterpret(v reflect.Value, to reflect.Type) reflect.Value {
	switch {
	case v.Type() == to:
		return v
	case v.CanAddr():
		abi.MustMatch(v.Type(), to)
		return reflect.NewAt(to, v.Addr().UnsafePointer()).Elem()
	case v.Kind() == reflect.Interface:
		abi.MustMatch(v.Type(), to)
		return v.Convert(to)
	}
	return reflect.ValueOf(abi.Retag(v.Interface(), to))
}
