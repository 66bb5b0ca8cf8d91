package library

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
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
	// can get hold of is reachable from a symbol of an imported package, most often of its own.
	own := named.Obj().Pkg().Path()
	for _, path := range slices.AppendSeq([]string{own}, maps.Keys(l.imported)) {
		for _, symbol := range l.symbolsOf(path) {
			l.index.addReachable(reflect.TypeOf(symbol))
		}
		if found, ok := l.index.named[own+"."+named.Obj().Name()]; ok {
			return found, true
		}
	}
	return nil, false
}

type typeIndex struct {
	named map[string]reflect.Type // by path and name
	seen  map[reflect.Type]bool
}

func (x typeIndex) addReachable(t reflect.Type) {
	if x.seen[t] {
		return
	}
	x.seen[t] = true
	var parts []reflect.Type
	if t.Name() != "" {
		x.named[t.PkgPath()+"."+t.Name()] = t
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
		x.addReachable(part)
	}
}
