package mirror

import (
	"fmt"
	"go/types"
	"reflect"
)

// A runtimeError is a [runtime.Error], in the runtime's words.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

const errNilDereference = runtimeError("runtime error: invalid memory address or nil pointer dereference")

// AssertionError gives the [runtime.Error] of a failed x.(T). The static type
// of x is named by from, as [Type.String] would.
func (t *Type) AssertionError(x any, from string) error {
	have, want := reflect.TypeOf(x), t.current.Load().dynamic
	switch {
	case x == nil && t.isInterface():
		return conversionError("interface is nil, not %v", want)
	case x == nil:
		return conversionError("%s is nil, not %v", from, want)
	case t.isInterface():
		_, methods := t.universe.open(x)
		return conversionError("%v is not %v: missing method %s", have, want, t.missingFrom(methods))
	case have.String() != want.String():
		return conversionError("%s is %v, not %v", from, have, want)
	case have.PkgPath() != want.PkgPath():
		return conversionError("%s is %v, not %v (types from different packages)", from, have, want)
	}
	return conversionError("%s is %v, not %v (types from different scopes)", from, have, want)
}

func conversionError(format string, args ...any) error {
	return runtimeError("interface conversion: " + fmt.Sprintf(format, args...))
}

// nilReceiverError reports a call of a value method through a nil pointer.
func nilReceiverError(receiver *types.TypeName, method string) error {
	return runtimeError(fmt.Sprintf("value method %s.%s.%s called using nil *%[2]s pointer", receiver.Pkg().Path(), receiver.Name(), method))
}
