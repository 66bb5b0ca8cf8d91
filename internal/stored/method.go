package stored

import (
	"reflect"
	"unsafe"
)

// A Method is a func value that a compiled package hands out, whose receiver has a form. So a session can keep it.
type Method struct {
	*Form
	// Bind gives the func value for a pointer to a Type.
	Bind func(receiver any) any
	// Holds lists the tensors and the functions that a receiver keeps alive.
	Holds func(receiver any) []any

	code uintptr
}

// A methodValue is what a method's func value points to. Package rt checks that at the start.
type methodValue struct {
	code     uintptr
	receiver unsafe.Pointer
}

var methods []*Method

// RegisterMethod follows the Register of T. What bind returns must be a method value of its argument, such as t.apply.
func RegisterMethod[T, F any](bind func(t *T) F, holds func(t *T) []any) {
	example := bind(new(T))
	methods = append(methods, &Method{
		Form:  Of(reflect.TypeFor[T]()),
		Bind:  func(receiver any) any { return bind(receiver.(*T)) },
		Holds: func(receiver any) []any { return holds(receiver.(*T)) },
		code:  (*(**methodValue)(unsafe.Pointer(&example))).code,
	})
}

// MethodAt gives the method and the receiver of the func variable at an address, or nil.
func MethodAt(variable unsafe.Pointer) (*Method, reflect.Value) {
	function := *(*unsafe.Pointer)(variable)
	for _, m := range methods {
		if function != nil && *(*uintptr)(function) == m.code {
			return m, reflect.NewAt(m.Type, (*methodValue)(function).receiver)
		}
	}
	return nil, reflect.Value{}
}

// MethodNamed gives the method whose receiver's form has that name, or nil.
func MethodNamed(name string) *Method {
	for _, m := range methods {
		if m.Name == name {
			return m
		}
	}
	return nil
}
