package mirror

import (
	"fmt"
	"go/types"
	"reflect"

	"gokernel/interp/internal/mirror/internal/abi"
)

// A methodID tells a method from the others of its type.
type methodID struct {
	name    string
	pkgPath string // empty if the method is exported
}

func idOf(m *types.Func) methodID { return methodID{m.Name(), privateTo(m)} }

// A method is a compiledMethod or a *forwarder.
type method interface {
	// signature gives the identity of the method's type, without the receiver.
	signature() reflect.Type
	// bind gives the method value x.m.
	bind(x any) reflect.Value
}

type methodSet map[methodID]method

// Method gives the interface method m bound to x, as a func value whose type is
// layout, that of m's signature. As in Go, a nil x panics now, and a nil pointer
// on the way to the receiver panics when the result is called.
func (u *Universe) Method(x any, m *types.Func, layout reflect.Type) reflect.Value {
	return u.bind(x, idOf(m), layout)
}

// IsInterpreted reports whether the method m of x, which is not nil, leads straight to interpreted code.
func (u *Universe) IsInterpreted(x any, m *types.Func) bool {
	_, methods := u.open(x)
	f, ok := methods[idOf(m)].(*forwarder)
	return ok && f.route.Load().declared
}

func (u *Universe) bind(x any, id methodID, layout reflect.Type) reflect.Value {
	if x == nil {
		panic(errNilDereference)
	}
	x, methods := u.open(x)
	m, ok := methods[id]
	if !ok { // it has been removed since x was boxed, or reflect stored x unchecked
		panic(runtimeError(fmt.Sprintf("runtime error: %T has no method %s", x, id.name)))
	}
	if f, ok := m.(*forwarder); ok && f.layout != layout {
		panic(runtimeError(fmt.Sprintf("runtime error: the method %s of %T was redefined with another signature after this value was put in an interface", id.name, x)))
	}
	return m.bind(x)
}

// open gives x with the current dynamic type of its type, and its methods.
func (u *Universe) open(x any) (any, methodSet) {
	dynamic := reflect.TypeOf(x)
	if t := u.owner(dynamic); t != nil {
		if v := t.current.Load(); v.methods != nil {
			return abi.Retag(x, v.dynamic), v.methods
		}
	}
	return x, u.compiledMethodSet(dynamic)
}

// call calls fn with arguments as a reflect.MakeFunc function receives them:
// the variadic ones are in a slice already.
func call(fn reflect.Value, args []reflect.Value) []reflect.Value {
	if fn.Type().IsVariadic() {
		return fn.CallSlice(args)
	}
	return fn.Call(args)
}

func prepend(receiver reflect.Value, args []reflect.Value) []reflect.Value {
	return append(append(make([]reflect.Value, 0, 1+len(args)), receiver), args...)
}
