package interp

import (
	"fmt"
	"reflect"
	"slices"
)

// withoutCycles puts a sentence in place of each value that fmt would print until the stack overflows, which ends the process.
func withoutCycles(values []any) []any {
	values = slices.Clone(values)
	for i, value := range values {
		v, ok := value.(reflect.Value) // which fmt looks into
		if !ok {
			v = reflect.ValueOf(value)
		}
		if v.Kind() == reflect.Pointer && !printsItself(v) && v.Elem().Kind() != reflect.Interface {
			v = v.Elem() // fmt follows only the outermost pointer
		}
		if (containers{}).recurIn(v) {
			values[i] = fmt.Sprintf("This %T contains itself, so it cannot be shown.", value)
		}
	}
	return values
}

// containers holds the maps and slices that are around a value.
type containers map[container]bool

type container struct {
	typ     reflect.Type
	address uintptr
	length  int
}

func (around containers) recurIn(v reflect.Value) bool {
	if !hasParts(v.Kind()) || printsItself(v) {
		return false
	}
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		if !hasParts(v.Type().Elem().Kind()) {
			return false
		}
		this := container{v.Type(), v.Pointer(), v.Len()}
		if around[this] {
			return true
		}
		around[this] = true
		defer delete(around, this)
	}
	switch v.Kind() {
	case reflect.Interface:
		return around.recurIn(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if around.recurIn(v.Field(i)) {
				return true
			}
		}
	default:
		for _, element := range v.Seq2() { // a key cannot hold a map or slice
			if around.recurIn(element) {
				return true
			}
		}
	}
	return false
}

func hasParts(kind reflect.Kind) bool {
	return slices.Contains([]reflect.Kind{reflect.Interface, reflect.Struct, reflect.Array, reflect.Slice, reflect.Map}, kind)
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
