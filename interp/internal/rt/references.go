package rt

import (
	"reflect"
	"sync"
	"unsafe"

	"gokernel/internal/compute/cast"
	"gokernel/interp/internal/mirror"
)

// This file finds the references in a value, and the private containers that they point into.

var iteratorType = reflect.TypeFor[*Iterator]()

// A shape is what a search needs to know of a type.
type shape struct {
	// references counts the pointers, slices, maps, interfaces and funcs within its bytes that could lead to a tensor.
	references int
	// hidden says that some more are in an opaque part, where a search does not look.
	hidden bool
	fields []reflect.StructField // those with references or tensors
}

var shapes sync.Map // reflect.Type to *shape

// The shapes of the kinds whose types are all alike, which are quicker to know than to look up.
var plainShape, referenceShape = &shape{}, &shape{references: 1}

func shapeOf(t reflect.Type) *shape {
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128, kind == reflect.String:
		return plainShape
	case kind == reflect.Interface, kind == reflect.Func:
		return referenceShape
	}
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{}
	switch kind := t.Kind(); {
	case t == iteratorType:
		s.references = 1
	case t == TensorType:
	case !Leads(t):
		s.hidden = exposesReferences(t)
	case kind == reflect.Array:
		element := shapeOf(t.Elem())
		s.references, s.hidden = t.Len()*element.references, element.hidden
	case kind == reflect.Struct:
		for field := range t.Fields() {
			part := shapeOf(field.Type)
			s.references, s.hidden = s.references+part.references, s.hidden || part.hidden
			if part.references > 0 || Contains(field.Type) {
				s.fields = append(s.fields, field)
			}
		}
	default:
		s.references = 1
	}
	shapes.Store(t, s)
	return s
}

// exposesReferences reports whether a cell could store something that leads to a tensor within a value of an opaque type.
func exposesReferences(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return exposesReferences(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous || !mirror.IsCompiled(t)) && exposesReferences(field.Type) {
				return true
			}
		}
		return false
	case reflect.UnsafePointer: // as in atomic.Pointer, whose methods see it as what it is
		return true
	}
	return Leads(t)
}

// Refers reports whether a value of type t could refer to a container of tensors.
func Refers(t reflect.Type) bool { return t != TensorType && shapeOf(t).references > 0 }

// mostBoxes bounds a search through one value's interfaces and closures, which can form a long chain.
const mostBoxes = 256

// A search lists the private containers that values refer to directly. Interfaces and closures never
// change, so they count as parts of the value.
type search struct {
	private *Private
	found   []*container
	boxes   int
	// gaveUp says that the list is incomplete.
	gaveUp bool
}

// in adds what a value refers to.
func (s *search) in(v reflect.Value) {
	s.boxes = 0
	s.visit(v, false)
}

// inElements adds what the elements of a slice, or the entries of a map, refer to.
func (s *search) inElements(v reflect.Value) {
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			s.in(key)
			s.in(value)
		}
		return
	}
	for i := range v.Len() {
		s.in(v.Index(i))
	}
}

// inClosure adds what a closure has captured.
func (s *search) inClosure(c *Closure) {
	for _, v := range c.Captured {
		s.visit(v, true)
	}
}

func (s *search) visit(v reflect.Value, boxed bool) {
	switch v.Kind() {
	case reflect.Struct:
		s.visitFields(v, boxed)
	case reflect.Array:
		if element := v.Type().Elem(); Refers(element) || boxed && Contains(element) {
			for i := range v.Len() {
				s.visit(v.Index(i), boxed)
			}
		}
	case reflect.Interface:
		if !v.IsNil() && s.opensBox() {
			s.visit(v.Elem(), true)
		}
	case reflect.Func:
		if c := ClosureOf(v); c != nil && s.opensBox() {
			s.inClosure(c)
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		switch t := v.Type(); {
		case v.IsNil():
		case t == iteratorType:
			s.visit(v.Interface().(*Iterator).m, false)
		case t != TensorType:
			s.add(s.private.at(v.UnsafePointer()))
		case boxed:
			s.add(s.private.boxes[cast.Reflected(v)])
		}
	}
}

func (s *search) visitFields(v reflect.Value, boxed bool) {
	for _, field := range shapeOf(v.Type()).fields {
		if field.IsExported() {
			s.visit(v.Field(field.Index[0]), boxed)
			continue
		}
		if !v.CanAddr() {
			v = Copy(v)
		}
		s.visit(fieldOf(v, field), boxed)
	}
}

// fieldOf goes by address, since reflect would not let an unexported field be copied or set.
func fieldOf(v reflect.Value, field reflect.StructField) reflect.Value {
	return reflect.NewAt(field.Type, unsafe.Add(addressOf(v), field.Offset)).Elem()
}

func (s *search) opensBox() bool {
	s.boxes++
	s.gaveUp = s.gaveUp || s.boxes > mostBoxes
	return !s.gaveUp
}

func (s *search) add(c *container) {
	if c != nil {
		s.found = append(s.found, c)
	}
}
