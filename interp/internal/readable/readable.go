// Package readable has fmt show the tensors, layers and displays inside a cell's values.
//
// fmt calls no method of an unexported field. It prints a tensor there as an address or, under a verb such as %f, as
// the engine's own fields. A value that has one is therefore wrapped in a fmt.Formatter, which writes all else as fmt would.
package readable

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gokernel/interp/internal/mirror"
)

// Values wraps the operands of a call such as fmt.Println.
func Values(values []any) []any {
	return wrapped(values, printer{}, func(int) bool { return true })
}

// Results is Values for a cell's result. It also follows the pointers that lead to a bundled value, as those of a model do.
func Results(values []any) []any {
	return wrapped(values, printer{follows: true}, func(int) bool { return true })
}

// Operands wraps the operands of a call such as fmt.Printf, but for those whose type or address the format asks for.
func Operands(format string, values []any) []any {
	return wrapped(values, printer{}, func(i int) bool {
		probes := make([]any, len(values))
		probes[i] = probe{}
		return !strings.Contains(fmt.Sprintf(format, probes...), reflect.TypeFor[probe]().String())
	})
}

// A probe shows its type only under the verbs that fmt does not pass to a Formatter.
type probe struct{}

func (probe) Format(fmt.State, rune) {}

func wrapped(values []any, p printer, allowed func(i int) bool) []any {
	result := values
	for i, value := range values {
		v := reflect.ValueOf(value)
		if !v.IsValid() || !mayHold(v.Type()) {
			continue
		}
		if _, formats := value.(fmt.Formatter); formats || !(search{p.follows, map[place]bool{}}).finds(v, 0) || !allowed(i) {
			continue
		}
		if &result[0] == &values[0] {
			result = slices.Clone(values)
		}
		result[i] = formatter{v, p}
	}
	return result
}

var stringerType = reflect.TypeFor[fmt.Stringer]()

// isBundled reports whether t is a pointer or slice from a bundled package that describes itself.
func isBundled(t reflect.Type) bool {
	named := t
	if t.Kind() == reflect.Pointer {
		named = t.Elem()
	} else if t.Kind() != reflect.Slice {
		return false
	}
	return strings.HasPrefix(named.PkgPath(), "gokernel/") && t.Implements(stringerType)
}

// isCopy reports whether t is what a bundled pointer points to.
func isCopy(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), "gokernel/") && !t.Implements(stringerType) && isBundled(reflect.PointerTo(t))
}

// bundled gives such a value even if it is in an unexported field.
func bundled(v reflect.Value) fmt.Stringer {
	if v.Kind() == reflect.Slice {
		return reflect.SliceAt(v.Type().Elem(), v.UnsafePointer(), v.Len()).Convert(v.Type()).Interface().(fmt.Stringer)
	}
	return reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface().(fmt.Stringer)
}

var holders sync.Map // from reflect.Type to mayHold's answer

// mayHold spares ordinary data the search.
func mayHold(t reflect.Type) bool {
	known, ok := holders.Load(t)
	if !ok {
		known = leads(t, map[reflect.Type]bool{})
		holders.Store(t, known)
	}
	return known.(bool)
}

func leads(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	if seen[t] = true; isBundled(t) || isCopy(t) {
		return true
	}
	switch t.Kind() {
	case reflect.Map:
		return leads(t.Key(), seen) || leads(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return leads(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if leads(field.Type, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

// A place is what a pointer, slice or map refers to.
type place struct {
	address unsafe.Pointer
	t       reflect.Type
	length  int
}

func placeOf(v reflect.Value) place {
	if v.Kind() == reflect.Slice {
		return place{v.UnsafePointer(), v.Type(), v.Len()}
	}
	return place{v.UnsafePointer(), v.Type(), 0}
}

// maxDepth keeps a long linked list from being followed to its end.
const maxDepth = 32

// A search looks for a bundled value among what would be printed.
type search struct {
	follows bool
	seen    map[place]bool
}

func (s search) finds(v reflect.Value, depth int) bool {
	switch {
	case !v.IsValid() || !mayHold(v.Type()) || depth > maxDepth:
		return false
	case isBundled(v.Type()) || isCopy(v.Type()):
		return true
	case v.Kind() != reflect.Interface && printsItself(v):
		return false
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		if s.seen[placeOf(v)] {
			return false
		}
		s.seen[placeOf(v)] = true
	}
	switch v.Kind() {
	case reflect.Interface:
		return s.finds(v.Elem(), depth+1)
	case reflect.Pointer:
		return (depth == 0 || s.follows && !mirror.IsCompiled(v.Type().Elem())) && isComposite(v.Elem()) && s.finds(v.Elem(), depth+1)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if s.finds(field, depth+1) {
				return true
			}
		}
	default:
		for key, element := range v.Seq2() {
			if s.finds(key, depth+1) || s.finds(element, depth+1) {
				return true
			}
		}
	}
	return false
}

func isComposite(v reflect.Value) bool {
	return slices.Contains([]reflect.Kind{reflect.Struct, reflect.Array, reflect.Slice, reflect.Map}, v.Kind())
}

func printsItself(v reflect.Value) bool {
	if v.CanInterface() {
		switch v.Interface().(type) {
		case fmt.Formatter, fmt.Stringer, error:
			return true
		}
	}
	return false
}
