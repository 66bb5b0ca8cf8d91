package session

import (
	"encoding"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"gokernel/internal/stored"
	"gokernel/interp/internal/mirror"
)

// A slotType is a type as the interpreter lays it out, and as it was declared. The layout lacks the
// notebook's names. Within compiled types it has them all, and declared is nil.
type slotType struct {
	layout   reflect.Type
	declared types.Type
}

func (t slotType) underlying() types.Type {
	if t.declared == nil || mirror.IsCompiled(t.layout) {
		return nil
	}
	return t.declared.Underlying()
}

func (t slotType) elem() slotType {
	if container, ok := t.underlying().(interface{ Elem() types.Type }); ok {
		return slotType{t.layout.Elem(), container.Elem()}
	}
	return slotType{layout: t.layout.Elem()}
}

func (t slotType) key() slotType {
	if m, ok := t.underlying().(*types.Map); ok {
		return slotType{t.layout.Key(), m.Key()}
	}
	return slotType{layout: t.layout.Key()}
}

type slotField struct {
	slotType
	name   string
	offset uintptr
}

// fields leaves out blank fields, and the private ones of compiled types.
func (t slotType) fields() (fields []slotField) {
	declared, _ := t.underlying().(*types.Struct)
	for i := range t.layout.NumField() {
		f := t.layout.Field(i)
		switch {
		case declared == nil && f.IsExported():
			fields = append(fields, slotField{slotType{layout: f.Type}, f.Name, f.Offset})
		case declared != nil && declared.Field(i).Name() != "_":
			fields = append(fields, slotField{slotType{f.Type, declared.Field(i).Type()}, declared.Field(i).Name(), f.Offset})
		}
	}
	return fields
}

// isOpaque reports whether t is a compiled struct with private state.
func (t slotType) isOpaque() bool {
	return t.layout.Kind() == reflect.Struct && t.underlying() == nil &&
		slices.ContainsFunc(slices.Collect(t.layout.Fields()), func(f reflect.StructField) bool { return !f.IsExported() && f.Type.Size() > 0 })
}

// at gives the value of type t at an address.
func (t slotType) at(address unsafe.Pointer) reflect.Value {
	return reflect.NewAt(t.layout, address).Elem()
}

func addressOf(v reflect.Value) unsafe.Pointer { return v.Addr().UnsafePointer() }

// alike reports whether a pointer to one type may point to the other.
func alike(a, b reflect.Type) bool {
	return a == b || a.Kind() == b.Kind() && reflect.PointerTo(a).ConvertibleTo(reflect.PointerTo(b))
}

// isInline reports whether a slice is only a part of a form, whose elements have a type that no file could name.
func (t slotType) isInline() bool {
	element := t.layout.Elem()
	for element.Name() == "" && (element.Kind() == reflect.Slice || element.Kind() == reflect.Array) { // only a named one can contain itself
		element = element.Elem()
	}
	return t.declared == nil && element.Kind() == reflect.Struct && !isExported(element.Name()) && stored.Of(element) == nil
}

func isExported(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

// marshalers gives the methods by which an opaque value keeps itself, or nil. The name tells which they are.
func marshalers(pointer any) (name string, marshal func() ([]byte, error), unmarshal func([]byte) error) {
	switch m := pointer.(type) {
	case interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}:
		return "binary", m.MarshalBinary, m.UnmarshalBinary
	case interface {
		GobEncode() ([]byte, error)
		GobDecode([]byte) error
	}: // a big.Float's text has no precision
		return "gob", m.GobEncode, m.GobDecode
	case interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}:
		return "text", m.MarshalText, m.UnmarshalText
	}
	return "", nil, nil
}
