package ledger

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"unsafe"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/stored"
	"gokernel/interp/internal/rt"
)

// A sighting is a tensor at the end of a path.
type sighting struct {
	path   *path
	tensor *engine.Value
}

// A place is addressable memory that is still to be looked into.
type place struct {
	path  *path
	value reflect.Value
	// declared has the field names that the value's layout lacks. It is nil inside an interface,
	// where the value's own type has them.
	declared types.Type
	via      *index
}

// An index is the chain of elements that a place is under.
type index struct {
	outer    *index
	elements *path
	position int
}

type visit struct {
	address unsafe.Pointer
	t       reflect.Type
	length  int
}

// A walker goes breadth first, so that a long list needs no deep stack.
type walker struct {
	queue []place
	seen  map[visit]bool
	found []sighting
	code  *codeWalker // nil unless the walk is for a Reach
}

func walk(root *path, memory reflect.Value, declared types.Type) []sighting {
	w := walker{queue: []place{{path: root, value: memory, declared: declared}}, seen: map[visit]bool{}}
	w.finish()
	return w.found
}

func (w *walker) finish() {
	for len(w.queue) > 0 {
		next := w.queue[0]
		if w.queue = w.queue[1:]; rt.Leads(next.value.Type()) {
			w.look(next)
		}
	}
}

func (w *walker) look(p place) {
	if rt.IsModel(p.value.Type()) {
		p.path.whole = true
	}
	switch v := p.value; {
	case v.Kind() == reflect.Struct:
		w.fields(p)
	case v.Kind() == reflect.Array:
		w.elements(p, v)
	case v.IsNil():
	case v.Type() == rt.TensorType:
		tensor := cast.Reflected(v)
		w.found = append(w.found, sighting{p.path, tensor})
		if p.via == nil {
			return
		}
		_, uncomputed := errors.AsType[*engine.UncomputedError](tensor.Status().Err)
		for i := p.via; i != nil && !uncomputed; i = i.outer {
			i.elements.cover(i.position)
		}
	case v.Kind() == reflect.Interface:
		w.code.boxed(v.Elem().Type())
		w.queue = append(w.queue, place{p.path, rt.Copy(v.Elem()), nil, p.via})
	case v.Kind() == reflect.Func:
		w.captures(p)
	case v.Kind() == reflect.Slice:
		if w.firstVisit(v.UnsafePointer(), v.Type(), v.Cap()) {
			w.elements(p, v.Slice(0, v.Cap())) // what lies beyond its length is held too
		}
	case !w.firstVisit(v.UnsafePointer(), v.Type(), 0):
	case v.Kind() == reflect.Map:
		w.entries(p)
	default:
		w.queue = append(w.queue, place{p.path, v.Elem(), elementOf(p.declared), p.via})
	}
}

func (w *walker) firstVisit(address unsafe.Pointer, t reflect.Type, length int) bool {
	key := visit{address, t, length}
	defer func() { w.seen[key] = true }()
	return !w.seen[key]
}

func (w *walker) fields(p place) {
	for i := range p.value.NumField() {
		name, value, declared := fieldOf(p.value, p.declared, i)
		w.queue = append(w.queue, place{p.path.child("." + name), value, declared, p.via})
	}
}

func fieldOf(structure reflect.Value, of types.Type, i int) (name string, value reflect.Value, declared types.Type) {
	field := structure.Type().Field(i)
	if name = field.Name; of != nil {
		variable := of.Underlying().(*types.Struct).Field(i)
		name, declared = variable.Name(), variable.Type()
	}
	// By address, since reflect would not let an unexported field be copied.
	return name, reflect.NewAt(field.Type, structure.Field(i).Addr().UnsafePointer()).Elem(), declared
}

func (w *walker) elements(p place, list reflect.Value) {
	elements := p.path.child("")
	for i := range list.Len() {
		via := p.via
		if elements != p.path {
			via = &index{via, elements, i}
		}
		w.queue = append(w.queue, place{elements, list.Index(i), elementOf(p.declared), via})
	}
}

func (w *walker) entries(p place) {
	const mostNamed = 8
	for key, value := range p.value.Seq2() {
		label := "[…]"
		if plain := key.Kind() == reflect.String || key.CanInt() || key.CanFloat(); plain && p.value.Len() <= mostNamed {
			label = fmt.Sprintf("[%#v]", key.Convert(plainTypes[key.Kind() == reflect.String]))
		}
		w.queue = append(w.queue,
			place{p.path.child(label), rt.Copy(value), elementOf(p.declared), p.via},
			place{p.path.child(" (a key)"), rt.Copy(key), keyOf(p.declared), p.via})
	}
}

// plainTypes print a key without running a method of the user's, by whether it is a string.
var plainTypes = map[bool]reflect.Type{true: reflect.TypeFor[string](), false: reflect.TypeFor[float64]()}

func (w *walker) captures(p place) {
	if method, receiver := stored.MethodAt(rt.Copy(p.value).Addr().UnsafePointer()); method != nil {
		if w.firstVisit(receiver.UnsafePointer(), receiver.Type(), 0) {
			constants := p.path.child(" → constants")
			for _, held := range method.Holds(receiver.Interface()) {
				w.queue = append(w.queue, place{constants, rt.Copy(reflect.ValueOf(held)), nil, p.via})
			}
		}
		return
	}
	closure := rt.ClosureOf(p.value)
	if closure == nil || !w.firstVisit(unsafe.Pointer(closure), nil, 0) {
		return
	}
	w.code.function(closure.Function)
	for i, variable := range closure.Function.Captures {
		w.queue = append(w.queue, place{p.path.child(" → " + variable.Name()), closure.Captured[i], variable.Type(), p.via})
	}
}

func elementOf(container types.Type) types.Type {
	if container == nil {
		return nil
	}
	return container.Underlying().(interface{ Elem() types.Type }).Elem()
}

func keyOf(m types.Type) types.Type {
	if m == nil {
		return nil
	}
	return m.Underlying().(*types.Map).Key()
}
