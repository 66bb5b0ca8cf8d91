package library

import (
	"go/types"
	"reflect"
)

// Type gives the run-time type of a compiled named type.
func (l *Library) Type(named *types.Named) (reflect.Type, bool) {
	if named.TypeArgs().Len() > 0 {
		return nil, false
	}
	if pointer, ok := l.Value(named.Obj()); ok {
		return pointer.Type().Elem(), true
	}
	// Types such as that of binary.LittleEndian cannot be named in a table, but every one that a cell
	// can get hold of is reachable from some symbol.
	if l.named == nil {
		l.named = map[string]reflect.Type{}
		seen := map[reflect.Type]bool{}
		for path := range l.compiled {
			for _, symbol := range l.symbolsOf(path) {
				l.indexReachable(reflect.TypeOf(symbol), seen)
			}
		}
	}
	found, ok := l.named[named.Obj().Pkg().Path()+"."+named.Obj().Name()]
	return found, ok
}

func (l *Library) indexReachable(t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	var parts []reflect.Type
	if t.Name() != "" {
		l.named[t.PkgPath()+"."+t.Name()] = t
		parts = append(parts, reflect.PointerTo(t))
	}
	for method := range t.Methods() {
		parts = append(parts, method.Type)
	}
	switch t.Kind() {
	case reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		parts = append(parts, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			parts = append(parts, in)
		}
		for out := range t.Outs() {
			parts = append(parts, out)
		}
	}
	for _, part := range parts {
		l.indexReachable(part, seen)
	}
}
