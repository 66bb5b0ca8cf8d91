package session

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// A piece is memory that something refers to: a variable, what a pointer points to, or a slice up to its capacity.
type piece struct {
	element slotType
	typ     int // the element's index in the document
	start   unsafe.Pointer
	length  int
	// values are its first elements. A shorter piece with the same end has the rest, and numbers have none.
	values   []any
	variable *name
	at       *trail
	within   *reference // to be completed, once the objects are known
}

func (p *piece) bytes() uintptr { return uintptr(p.length) * p.element.layout.Size() }
func (p *piece) end() uintptr   { return uintptr(p.start) + p.bytes() }

type pieces struct {
	all []*piece
	// encodedFrom has the lowest start of the pieces with each end. Windows on one slice mostly share that, and are not encoded again.
	encodedFrom map[ending]uintptr
}

type ending struct {
	address uintptr
	element reflect.Type
}

// refer completes a reference to some elements, in due course.
func (e *encoder) refer(element slotType, start unsafe.Pointer, r *reference, length int, at *trail) (any, error) {
	p := &piece{element: element, start: start, length: length, at: at, within: r}
	if p.bytes() == 0 {
		return r, nil
	}
	var err error
	if p.typ, err = e.slot(element); err != nil {
		return nil, err
	}
	e.all = append(e.all, p)
	key := ending{p.end(), element.layout}
	from := cmp.Or(e.encodedFrom[key], p.end())
	if _, isNumber := numberElement(element.layout); !isNumber && uintptr(start) < from {
		e.encodedFrom[key] = uintptr(start)
		e.queue = append(e.queue, func() { p.values = e.each(element, start, int((from-uintptr(start))/element.layout.Size()), at) })
	}
	return r, nil
}

func (e *encoder) addVariable(n *name, t slotType, address unsafe.Pointer, at *trail) {
	p := &piece{element: t, start: address, length: 1, variable: n, at: at}
	if p.bytes() > 0 {
		e.all, e.encodedFrom[ending{p.end(), t.layout}] = append(e.all, p), uintptr(address)
		p.values = e.each(t, address, 1, at)
	}
}

// outermostFirst orders pieces by their starts, and each before those that lie within it.
func outermostFirst(a, b *piece) int {
	isVariable := func(p *piece) int {
		if p.variable != nil {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(uintptr(a.start), uintptr(b.start)), isVariable(b)-isVariable(a),
		cmp.Compare(b.element.layout.Size(), a.element.layout.Size()), nesting(b.element.layout)-nesting(a.element.layout), b.length-a.length)
}

// nesting tells a struct from a field that fills it.
func nesting(t reflect.Type) (levels int) {
	switch t.Kind() {
	case reflect.Array:
		return 1 + nesting(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			levels = max(levels, 1+nesting(f.Type))
		}
	}
	return levels
}

// joinPieces makes an object of each group of pieces that overlap.
func (e *encoder) joinPieces() {
	slices.SortStableFunc(e.all, outermostFirst)
	for rest := e.all; len(rest) > 0; {
		n, end := 1, rest[0].end()
		for ; n < len(rest) && uintptr(rest[n].start) < end; n++ {
			end = max(end, rest[n].end())
		}
		e.join(rest[:n], end)
		rest = rest[n:]
	}
}

func (e *encoder) join(group []*piece, end uintptr) {
	first, index := group[0], len(e.objects)
	size := first.element.layout.Size()
	o := object{Kind: elementsObject, Type: first.typ, Length: int((end - uintptr(first.start)) / size)}
	var values []any
	if _, isNumber := numberElement(first.element.layout); isNumber {
		o.Value = e.list(first.element, first.start, o.Length, first.at)
	} else {
		values = make([]any, o.Length)
		o.Value = values
	}
	if first.variable != nil {
		o, values = object{Kind: variableObject, Variable: first.variable, Value: first.values[0]}, nil
	}
	e.objects = append(e.objects, o)
	for _, p := range group {
		offset := uintptr(p.start) - uintptr(first.start)
		path, found := pathTo(first.element, offset%size, p.element.layout)
		switch {
		case p.within == nil:
		case !found:
			e.lose(p.at, unkeepable("a pointer into the private part of a compiled value"))
			*p.within = reference{}
		case len(path) > 0 || offset > 0:
			p.within.Object, p.within.Path = &index, slices.Insert(path, 0, any(offset/size))
		default:
			p.within.Object = &index
		}
		if found && len(path) == 0 && values != nil {
			copy(values[offset/size:], p.values)
		}
	}
}

// pathTo finds the value of a wanted type at an offset within a t.
func pathTo(t slotType, offset uintptr, wanted reflect.Type) (path []any, found bool) {
	switch {
	case offset == 0 && alike(t.layout, wanted):
		return nil, true
	case t.layout.Kind() == reflect.Array:
		size := t.layout.Elem().Size()
		path, found = pathTo(t.elem(), offset%size, wanted)
		return slices.Insert(path, 0, any(offset/size)), found
	case t.layout.Kind() == reflect.Struct:
		for _, f := range t.fields() {
			if f.offset <= offset && offset < f.offset+f.layout.Size() {
				path, found = pathTo(f.slotType, offset-f.offset, wanted)
				return slices.Insert(path, 0, any(f.name)), found
			}
		}
	}
	return nil, false
}
