package readable

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

type formatter struct {
	value   reflect.Value
	printer printer
}

func (f formatter) Format(state fmt.State, verb rune) {
	p := f.printer
	p.state, p.verb, p.format, p.shown = state, verb, fmt.FormatString(state, verb), map[place]bool{}
	p.goSyntax = verb == 'v' && state.Flag('#')
	p.print(f.value, 0)
}

// A printer writes the containers around bundled values in fmt's layout, and leaves the rest to fmt.
type printer struct {
	follows bool // pointers below the outermost

	state    fmt.State
	verb     rune
	format   string
	goSyntax bool
	shown    map[place]bool // the pointers that have been followed
}

func (p printer) write(text string) { fmt.Fprint(p.state, text) }

func (p printer) print(v reflect.Value, depth int) {
	switch {
	case v.Kind() == reflect.Interface && !v.IsNil():
		p.print(v.Elem(), depth+1)
	case v.Kind() == reflect.Interface && p.goSyntax:
		p.write(v.Type().String() + "(nil)")
	case v.Kind() == reflect.Interface:
		p.write("<nil>")
	case isBundled(v.Type()):
		p.bundled(v)
	case isCopy(v.Type()) && v.CanAddr():
		p.bundled(v.Addr())
	case isCopy(v.Type()): // whose methods must not run
		p.write("(a copy of a " + v.Type().String() + ")")
	case p.goSyntax && v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.GoStringer]()):
		fmt.Fprintf(p.state, p.format, v)
	case v.Kind() == reflect.Pointer:
		p.pointer(v, depth)
	case !isComposite(v) || printsItself(v) || !mayHold(v.Type()):
		fmt.Fprintf(p.state, p.format, v)
	case v.Kind() == reflect.Struct:
		p.list(v, "{", "}", v.NumField(), func(i int) {
			if p.goSyntax || p.verb == 'v' && p.state.Flag('+') {
				p.write(v.Type().Field(i).Name + ":")
			}
			p.print(v.Field(i), depth+1)
		})
	case p.goSyntax && v.Kind() != reflect.Array && v.IsNil():
		p.write(v.Type().String() + "(nil)")
	case v.Kind() == reflect.Map:
		var entries [][2]reflect.Value
		for key, element := range v.Seq2() {
			entries = append(entries, [2]reflect.Value{key, element})
		}
		slices.SortFunc(entries, func(a, b [2]reflect.Value) int { return compare(a[0], b[0]) })
		p.list(v, "map[", "]", len(entries), func(i int) {
			p.print(entries[i][0], depth+1)
			p.write(":")
			p.print(entries[i][1], depth+1)
		})
	default:
		p.list(v, "[", "]", v.Len(), func(i int) { p.print(v.Index(i), depth+1) })
	}
}

func (p printer) bundled(v reflect.Value) {
	value := bundled(v)
	if _, formats := value.(fmt.Formatter); formats || !p.goSyntax && strings.ContainsRune("vsqxX", p.verb) {
		fmt.Fprintf(p.state, p.format, value)
	} else {
		fmt.Fprint(p.state, value)
	}
}

func (p printer) pointer(v reflect.Value, depth int) {
	switch {
	case printsItself(v) || v.IsNil():
		fmt.Fprintf(p.state, p.format, v)
	case !p.shown[placeOf(v)] && (search{p.follows, map[place]bool{}}).finds(v, depth):
		p.shown[placeOf(v)] = true
		p.write("&")
		p.print(v.Elem(), depth+1)
	case p.goSyntax:
		fmt.Fprintf(p.state, "(%v)(%p)", v.Type(), v.UnsafePointer())
	default:
		fmt.Fprint(p.state, v.UnsafePointer())
	}
}

func (p printer) list(v reflect.Value, start, end string, length int, item func(i int)) {
	separator := " "
	if p.goSyntax {
		start, separator, end = v.Type().String()+"{", ", ", "}"
	}
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		if p.shown[placeOf(v)] { // it contains itself
			p.write(start + "..." + end)
			return
		}
		p.shown[placeOf(v)] = length > 0
		defer delete(p.shown, placeOf(v))
	}
	p.write(start)
	for i := range length {
		if i > 0 {
			p.write(separator)
		}
		item(i)
	}
	p.write(end)
}

// compare orders the keys of a map.
func compare(a, b reflect.Value) int {
	switch {
	case a.Kind() == reflect.Interface && !a.IsNil() && !b.IsNil() && a.Elem().Type() == b.Elem().Type():
		return compare(a.Elem(), b.Elem())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Pointer:
		return cmp.Compare(a.Pointer(), b.Pointer())
	case a.Kind() == reflect.Struct || a.Kind() == reflect.Array:
		part, count := reflect.Value.Field, reflect.Value.NumField
		if a.Kind() == reflect.Array {
			part, count = reflect.Value.Index, reflect.Value.Len
		}
		for i := range count(a) {
			if order := compare(part(a, i), part(b, i)); order != 0 {
				return order
			}
		}
		return 0
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
