package abi

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A Spec describes a new type.
type Spec struct {
	// Like lends the type its kind, size, pointer map and equality, and until
	// [Draft.Adopt] its element, field and parameter types.
	Like reflect.Type
	// String is the type as fmt's %T spells it.
	String string
	// PkgPath is the package of a named type, and empty for any other.
	PkgPath string
	// Fields, unless nil, gives a struct's fields their Name, PkgPath, Tag and
	// Anonymous. Equality ignores those that it names "_".
	Fields []reflect.StructField
	// MaxMethods is the room to leave for [Draft.SetMethods].
	MaxMethods int
}

// A Draft is a type under construction. Its memory layout is final from the
// start, so reflect can build other types from it before it is complete, which
// is how types come to contain themselves. No value may have the type until the
// last call of a Draft's methods has returned.
type Draft struct {
	header  *header
	params  []*header
	methods []method
}

// drafted counts drafts, to give each its own hash.
var drafted atomic.Uint32

// New starts a type that is distinct from every other and is never freed.
func New(spec Spec) *Draft {
	d := allocate(spec.Like, spec.MaxMethods)
	h := d.header
	h.Hash = drafted.Add(1) * 0x9e3779b1 // an odd multiplier spreads the count over all bits
	h.Str = plainName(spec.String).pin()
	h.PtrToThis = 0
	h.TFlag = h.TFlag&memoryFlags | flagUncommon
	if spec.PkgPath != "" {
		h.TFlag |= flagNamed
		h.uncommon().PkgPath = plainName(spec.PkgPath).pin()
	}
	switch spec.Like.Kind() {
	case reflect.Struct:
		as[structType](h).rename(spec.Fields)
	case reflect.Func:
		d.Adopt(spec.Like)
	}
	return d
}

// allocate copies like's descriptor into a block with room for what follows
// one. The block has a Go type so that the collector sees its pointers.
func allocate(like reflect.Type, methods int) *Draft {
	params := 0
	if like.Kind() == reflect.Func {
		params = like.NumIn() + like.NumOut()
	}
	descriptor := descriptorFor(like.Kind())
	layout := reflect.StructOf([]reflect.StructField{
		{Name: "Descriptor", Type: descriptor},
		{Name: "Uncommon", Type: reflect.TypeFor[uncommonType]()},
		{Name: "Params", Type: reflect.ArrayOf(params, reflect.TypeFor[*header]())},
		{Name: "Methods", Type: reflect.ArrayOf(methods, reflect.TypeFor[method]())},
	})
	block := reflect.New(layout).Elem()
	block.Field(0).Set(reflect.NewAt(descriptor, Word(like)).Elem())
	block.Field(1).Set(reflect.ValueOf(uncommonType{Moff: uint32(layout.Field(3).Offset - layout.Field(1).Offset)}))

	// The collector follows neither an interface's type word nor an itab.
	start := block.Addr().UnsafePointer()
	pin(start)
	return &Draft{
		header:  (*header)(start),
		params:  block.Field(2).Slice(0, params).Interface().([]*header),
		methods: block.Field(3).Slice(0, methods).Interface().([]method),
	}
}

// rename gives s a field list of its own, with the given names if any.
func (s *structType) rename(fields []reflect.StructField) {
	s.Fields = slices.Clone(s.Fields)
	for i, f := range fields {
		var flags byte
		if f.Anonymous {
			flags |= nameEmbedded
		}
		if f.IsExported() {
			flags |= nameExported
		} else {
			s.PkgPath = plainName(f.PkgPath)
		}
		s.Fields[i].Name = newName(flags, f.Name, string(f.Tag), "")
	}
	compared := slices.DeleteFunc(slices.Clone(s.Fields), func(f structField) bool { return f.Name.text() == "_" })
	if s.Type.Equal != nil && len(compared) < len(fields) {
		s.Type.TFlag &^= flagRegularMemory
		s.Type.Equal = equalIn(compared)
	}
}

func equalIn(fields []structField) func(p, q unsafe.Pointer) bool {
	return func(p, q unsafe.Pointer) bool {
		for _, f := range fields {
			if !f.Typ.Equal(unsafe.Add(p, f.Offset), unsafe.Add(q, f.Offset)) {
				return false
			}
		}
		return true
	}
}

// Type gives the type that d describes.
func (d *Draft) Type() reflect.Type { return d.header.reflectType() }

// Adopt takes the element, key, field or parameter types of t, which has the
// draft's memory layout.
func (d *Draft) Adopt(t reflect.Type) {
	MustMatch(t, d.Type())
	switch t.Kind() {
	case reflect.Struct:
		for i, f := range as[structType](headerOf(t)).Fields {
			as[structType](d.header).Fields[i].Typ = f.Typ
		}
	case reflect.Func:
		for i, param := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
			d.params[i] = headerOf(param)
		}
	default:
		descriptor, own := descriptorFor(t.Kind()), *d.header
		reflect.NewAt(descriptor, unsafe.Pointer(d.header)).Elem().Set(reflect.NewAt(descriptor, Word(t)).Elem())
		*d.header = own
	}
}

// NewPointer starts the type that reflect.PointerTo gives for d from now on.
func (d *Draft) NewPointer(maxMethods int) *Draft {
	p := New(Spec{Like: reflect.TypeFor[*byte](), String: "*" + d.Type().String(), MaxMethods: maxMethods})
	as[elemType](p.header).Elem = d.header
	d.header.PtrToThis = pin(unsafe.Pointer(p.header))
	return p
}

// ShareHasher makes maps of type dst hash their keys as those of type src do.
// The descriptor of dst must be on the heap: compiled ones are read-only.
func ShareHasher(dst, src reflect.Type) {
	to, from := as[mapType](headerOf(dst)), as[mapType](headerOf(src))
	if to.Hasher != from.Hasher { // a repeated call must not race with users of dst
		to.Hasher = from.Hasher
	}
}
