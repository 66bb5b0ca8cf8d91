package mirror

import (
	"go/types"
	"reflect"
	"sync/atomic"

	"gokernel/interp/internal/mirror/internal/abi"
)

// A Type moves values of one type into and out of interfaces.
type Type struct {
	universe *Universe
	layout   reflect.Type
	// identity is the first dynamic type. It stands for the type when signatures
	// are compared, which a change of methods must not upset.
	identity reflect.Type
	current  atomic.Pointer[version]

	// These belong to the compiling goroutine.
	source      types.Type
	mentionedBy map[*Type]bool // the types whose descriptors refer to this one's
	// forwarders holds every method that the type or its pointer has ever had,
	// so that a new version spends no stubs on the old ones.
	forwarders map[forwarderKey]*forwarder
}

// A version is the state of a Type between two changes of methods. It is
// immutable once published.
type version struct {
	dynamic  reflect.Type
	methods  methodSet     // of a forged concrete type; nil if dynamic's own table is the truth
	required []requirement // of an interface
}

// A requirement is a method of an interface.
type requirement struct {
	id        methodID
	signature reflect.Type // an identity
}

// Type gives the one Type for t and all types identical to it.
func (u *Universe) Type(t types.Type) (*Type, error) {
	var typ *Type
	if err := u.build(nil, func(b *builder) { typ = b.resolve(t) }); err != nil {
		return nil, err
	}
	return typ, nil
}

// String spells the type as the runtime does.
func (t *Type) String() string { return t.current.Load().dynamic.String() }

func (t *Type) isInterface() bool { return t.layout.Kind() == reflect.Interface }

// Box converts v, which has the type's layout, to an interface. The result does
// not change when v does.
func (t *Type) Box(v reflect.Value) any {
	if t.isInterface() {
		return v.Interface()
	}
	return abi.Retag(v.Interface(), t.current.Load().dynamic)
}

// Assert evaluates x.(T). The result has the type's layout, and is zero if the
// assertion fails.
func (t *Type) Assert(x any) (reflect.Value, bool) {
	switch {
	case x == nil:
	case t.isInterface():
		if renewed, methods := t.universe.open(x); t.missingFrom(methods) == "" {
			// An old value keeps its dynamic type if it can, to stay equal to itself.
			if had := reflect.TypeOf(x); had != reflect.TypeOf(renewed) && !had.Implements(t.layout) {
				x = renewed
			}
			v := reflect.New(t.layout).Elem()
			v.Set(reflect.ValueOf(x))
			return v, true
		}
	case t.Holds(x):
		return reflect.ValueOf(abi.Retag(x, t.layout)), true
	}
	return reflect.Zero(t.layout), false
}

// Holds reports whether x holds a value of the type, which is no interface.
func (t *Type) Holds(x any) bool {
	has, current := reflect.TypeOf(x), t.current.Load().dynamic
	return has == current || current != t.identity && x != nil && t.universe.owner(has) == t
}

// missingFrom names the interface's first method that is not among methods.
func (t *Type) missingFrom(methods methodSet) string {
	for _, want := range t.current.Load().required {
		if m, ok := methods[want.id]; !ok || m.signature() != want.signature {
			return want.id.name
		}
	}
	return ""
}
