package mirror

import (
	"go/types"
	"reflect"
	"sync/atomic"
	"unsafe"

	"gokernel/interp/internal/mirror/internal/abi"
)

// A forwarder is a method, declared or promoted, of a forged type T or of *T.
type forwarder struct {
	forwarderKey
	receiver reflect.Type // the layout of T
	layout   reflect.Type // of the signature
	route    atomic.Pointer[route]

	// These belong to the compiling goroutine.
	source types.Type // the signature; nil if it is a compiled method's
	stubs  map[passing]abi.Code
}

// A forwarderKey holds what a redefinition must keep for method tables that
// refer to a forwarder to stay right.
type forwarderKey struct {
	id       methodID
	identity reflect.Type // of the signature
	onValue  bool         // T has the method, and not only *T
}

// A route leads from the address of a T to the code of one of its methods.
type route struct {
	hops   []hop
	arrive arrival
	// declared says that it arrives at interpreted code, and not at an embedded interface or compiled type.
	declared bool
	// If so, code is the variable with that, and byValue says that its receiver is no pointer.
	code    *unsafe.Pointer
	byValue bool
	// embedded is the layout of the interface that it arrives at, or nil.
	embedded reflect.Type
}

// A hop enters an embedded field, and follows it if it is a pointer.
type hop struct {
	offset  uintptr
	pointer bool
}

// An arrival calls a method on the receiver at addr.
type arrival func(addr unsafe.Pointer, args []reflect.Value) []reflect.Value

// passing is a way for a caller to hand over a T.
type passing int

const (
	byAddress passing = iota
	byWord            // a T that is itself an interface's data word
	byValue
)

func (f *forwarder) signature() reflect.Type { return f.identity }

func (f *forwarder) bind(x any) reflect.Value {
	addr := addressIn(x)
	return reflect.MakeFunc(f.layout, func(args []reflect.Value) []reflect.Value { return f.call(addr, args) })
}

// addressIn gives the address of the T, for an x that holds a T or a *T.
func addressIn(x any) unsafe.Pointer {
	addr := abi.Word(x)
	if passingInInterface(reflect.TypeOf(x)) == byWord {
		return unsafe.Pointer(new(addr))
	}
	return addr
}

// passingInInterface tells how the data word of an interface that holds a T or
// a *T gives the T. A type with methods is never itself a pointer.
func passingInInterface(t reflect.Type) passing {
	if t.Kind() != reflect.Pointer && abi.Direct(t) {
		return byWord
	}
	return byAddress
}

func (f *forwarder) call(addr unsafe.Pointer, args []reflect.Value) []reflect.Value {
	r := f.route.Load()
	return r.arrive(r.walk(addr), args)
}

func (r *route) walk(addr unsafe.Pointer) unsafe.Pointer {
	for _, h := range r.hops {
		addr = unsafe.Add(notNil(addr), h.offset)
		if h.pointer {
			addr = *(*unsafe.Pointer)(addr)
		}
	}
	return addr
}

func notNil(addr unsafe.Pointer) unsafe.Pointer {
	if addr == nil {
		panic(errNilDereference)
	}
	return addr
}

// stub gives the code by which compiled callers enter f.
func (f *forwarder) stub(how passing) abi.Code {
	if code, ok := f.stubs[how]; ok {
		return code
	}
	first := basics[types.UnsafePointer]
	if how == byValue {
		first = f.receiver
	}
	code, err := abi.NewStub(reflect.MakeFunc(withReceiver(first, f.layout), func(args []reflect.Value) []reflect.Value {
		if how == byAddress {
			return f.call(args[0].UnsafePointer(), args[1:])
		}
		receiver := reflect.New(first)
		receiver.Elem().Set(args[0])
		return f.call(receiver.UnsafePointer(), args[1:])
	}))
	if err != nil {
		failf("method %s: %w", f.id.name, err)
	}
	f.stubs[how] = code
	return code
}
