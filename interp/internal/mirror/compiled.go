package mirror

import (
	"go/types"
	"reflect"

	"gokernel/interp/internal/mirror/internal/abi"
)

// A compiledMethod is an entry in the method table of a compiled type.
type compiledMethod struct {
	abi.Method
	index   int
	standIn reflect.Value // if valid, it is called instead
}

type standInKey struct {
	receiver reflect.Type
	name     string
}

// Replace makes calls through interfaces and embedded fields reach standIn in place of the named
// method of its first parameter's type, which is a compiled one. It must precede all other use of u.
func (u *Universe) Replace(name string, standIn reflect.Value) {
	receiver := standIn.Type().In(0)
	u.standIns[standInKey{receiver, name}] = standIn
	u.standIns[standInKey{reflect.PointerTo(receiver), name}] = standIn // *T has the methods of T
}

func (m *compiledMethod) signature() reflect.Type { return m.Type }

func (m *compiledMethod) bind(x any) reflect.Value {
	if m.standIn.IsValid() {
		return reflect.MakeFunc(m.Type, func(args []reflect.Value) []reflect.Value {
			receiver := reflect.ValueOf(x)
			if receiver.Type() != m.standIn.Type().In(0) {
				notNil(receiver.UnsafePointer())
				receiver = receiver.Elem()
			}
			return call(m.standIn, prepend(receiver, args))
		})
	}
	if m.PkgPath == "" {
		// This call also tells the linker to keep every exported method.
		return reflect.ValueOf(x).Method(m.index)
	}
	// Compiled code calls its unexported methods on notebook types that embed
	// them, and reflect would refuse.
	fn := m.ByWord.Func(withReceiver(basics[types.UnsafePointer], m.Type))
	return reflect.MakeFunc(m.Type, func(args []reflect.Value) []reflect.Value {
		return call(fn, prepend(reflect.ValueOf(abi.Word(x)), args))
	})
}

// compiledMethodSet gives the methods of a concrete type that was not forged.
func (u *Universe) compiledMethodSet(t reflect.Type) methodSet {
	if set, ok := u.compiledMethods.Load(t); ok {
		return set.(methodSet)
	}
	set := methodSet{}
	for i, m := range abi.Methods(t) {
		if m.Type != nil {
			set[methodID{m.Name, m.PkgPath}] = &compiledMethod{m, i, u.standIns[standInKey{t, m.Name}]}
		}
	}
	u.compiledMethods.Store(t, set)
	return set
}

// compiledRequirements lists the methods of t if it is an interface.
func compiledRequirements(t reflect.Type) []requirement {
	if t.Kind() != reflect.Interface {
		return nil
	}
	var required []requirement
	for m := range t.Methods() {
		required = append(required, requirement{methodID{m.Name, m.PkgPath}, m.Type})
	}
	return required
}

// compiledSignature gives the type of a method of the compiled type t or of *t.
// It is nil if the linker has discarded the method, which nothing can then call.
func (u *Universe) compiledSignature(t reflect.Type, id methodID) reflect.Type {
	for _, m := range compiledRequirements(t) {
		if m.id == id {
			return m.signature
		}
	}
	if m, ok := u.compiledMethodSet(reflect.PointerTo(t))[id]; ok {
		return m.signature()
	}
	return nil
}
