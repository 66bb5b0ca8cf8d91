package session

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"gokernel/internal/stored"
	"gokernel/interp/internal/gotype"
)

// A describer gives types and objects the descriptions by which another process finds them.
type describer struct {
	*Notebook
	types   []typeSpec
	indices map[any]int // by types.Type or reflect.Type
	cells   map[*entry]bool
}

// An unkeepable is why something cannot be saved, as a phrase.
type unkeepable string

func (u unkeepable) Error() string { return string(u) }

func (d *describer) name(object types.Object) (*name, error) {
	if method, ok := object.(*types.Func); ok && gotype.Receiver(method) != nil {
		n, err := d.name(gotype.Receiver(method).Obj())
		if err == nil {
			n.Method = method.Name()
		}
		return n, err
	}
	for _, p := range d.Journal.packages {
		if i := slices.IndexFunc(p.Initializers(), func(f *types.Func) bool { return f == object }); i >= 0 {
			d.cells[p.loader] = true
			return &name{Package: p.id, Name: "init", Initializer: i + 1}, nil
		}
	}
	n, own := &name{Name: object.Name()}, d.Journal.packages[object.Pkg()]
	switch binder := d.Journal.binders[object]; {
	case object.Pkg() == nil:
	case binder != nil:
		local, _ := object.(*types.TypeName)
		n.Cell, n.At, d.cells[binder] = binder.ID, d.Journal.places[local], true
	case object.Pkg().Scope().Lookup(object.Name()) != object || own == nil && gotype.Interpreted(object):
		return nil, unkeepable(object.Name() + ", which is declared inside a generic function or a package's function")
	case own != nil:
		n.Package, d.cells[own.loader] = own.id, true
	default:
		n.Import = object.Pkg().Path()
	}
	return n, nil
}

func (d *describer) slot(t slotType) (int, error) {
	if t.declared != nil {
		return d.declared(t.declared)
	}
	return d.compiled(t.layout)
}

// add describes the parts of a type, and then the type.
func add[T comparable](d *describer, t T, spec typeSpec, describe func(T) (int, error), parts ...T) (int, error) {
	for _, part := range parts {
		index, err := describe(part)
		if err != nil {
			return 0, err
		}
		spec.Parts = append(spec.Parts, index)
	}
	d.indices[t], d.types = len(d.types), append(d.types, spec)
	return d.indices[t], nil
}

func (d *describer) declared(t types.Type) (_ int, err error) {
	t = types.Unalias(t)
	if index, known := d.indices[t]; known {
		return index, nil
	}
	var spec typeSpec
	var parts []types.Type
	member := func(object types.Object, embedded bool, tag string) {
		f := field{Name: object.Name(), Embedded: embedded, Tag: tag}
		if !object.Exported() {
			f.Private = object.Pkg().Path()
		}
		spec.Fields, parts = append(spec.Fields, f), append(parts, object.Type())
	}
	switch t := t.(type) {
	case *types.Basic:
		spec = typeSpec{Kind: "named", Name: &name{Name: types.Typ[types.Default(t).(*types.Basic).Kind()].Name()}}
	case *types.Named:
		spec.Kind, parts = "named", slices.Collect(t.TypeArgs().Types())
		if spec.Name, err = d.name(t.Obj()); err != nil {
			return 0, unkeepable("of the type " + err.Error())
		}
	case *types.Pointer:
		spec.Kind, parts = "pointer", []types.Type{t.Elem()}
	case *types.Slice:
		spec.Kind, parts = "slice", []types.Type{t.Elem()}
	case *types.Array:
		spec, parts = typeSpec{Kind: "array", Length: t.Len()}, []types.Type{t.Elem()}
	case *types.Map:
		spec.Kind, parts = "map", []types.Type{t.Key(), t.Elem()}
	case *types.Chan:
		spec.Kind, parts = channelKinds[t.Dir()], []types.Type{t.Elem()}
	case *types.Signature:
		spec = typeSpec{Kind: "func", Length: int64(t.Params().Len()), Variadic: t.Variadic()}
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		spec.Kind = "struct"
		for i := range t.NumFields() {
			member(t.Field(i), t.Field(i).Embedded(), t.Tag(i))
		}
	case *types.Interface:
		spec.Kind = "interface"
		for method := range t.Methods() {
			member(method, false, "")
		}
	default:
		return 0, unkeepable(fmt.Sprint("of the type ", t))
	}
	return add(d, t, spec, d.declared, parts...)
}

var channelKinds = []string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}

// compiled describes a type that only compiled code has used.
func (d *describer) compiled(t reflect.Type) (int, error) {
	if index, known := d.indices[t]; known {
		return index, nil
	}
	if source := d.Linker.SourceOf(t); source != nil && stored.Of(t) == nil {
		return d.declared(source)
	}
	var spec typeSpec
	var parts []reflect.Type
	switch kind := t.Kind(); {
	case stored.Of(t) != nil:
		spec = typeSpec{Kind: "form", Name: &name{Name: stored.Of(t).Name}}
	case t.Name() != "":
		spec = typeSpec{Kind: "named", Name: &name{Import: t.PkgPath(), Name: t.Name()}}
		if _, err := (&resolver{Notebook: d.Notebook}).object(*spec.Name); err != nil {
			return 0, unkeepable(article(t))
		}
	case kind == reflect.Pointer:
		spec.Kind, parts = "pointer", []reflect.Type{t.Elem()}
	case kind == reflect.Slice:
		spec.Kind, parts = "slice", []reflect.Type{t.Elem()}
	case kind == reflect.Array:
		spec, parts = typeSpec{Kind: "array", Length: int64(t.Len())}, []reflect.Type{t.Elem()}
	case kind == reflect.Map:
		spec.Kind, parts = "map", []reflect.Type{t.Key(), t.Elem()}
	case kind == reflect.Interface && t.NumMethod() == 0:
		spec.Kind = "interface"
	default:
		return 0, unkeepable(article(t))
	}
	return add(d, t, spec, d.compiled, parts...)
}

func article(t reflect.Type) string {
	if name := strings.TrimPrefix(t.String(), "*"); strings.ContainsAny(name[:1], "aeiou") {
		return "an " + name
	}
	return "a " + strings.TrimPrefix(t.String(), "*")
}
