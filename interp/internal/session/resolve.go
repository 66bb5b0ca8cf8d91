package session

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"reflect"

	"gokernel/internal/stored"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
)

// A resolver finds what a describer has described, once the session's cells have been compiled.
type resolver struct {
	*Notebook
	cells     map[int]*replayed
	packages  map[int]*check.SourcePackage
	types     []slotType
	replaying *check.Replay
	changed   []string // the paths of own packages
}

// damaged is the error of a file that says something impossible.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the session is damaged: "+format, args...)
}

func (r *resolver) object(n name) (types.Object, error) {
	var found types.Object
	switch {
	case n.Cell != 0 && r.cells[n.Cell] != nil:
		found = r.cells[n.Cell].objects[cmp.Or(n.At, n.Name)]
	case n.Initializer != 0:
		found = r.packages[n.Package].Initializers()[n.Initializer-1]
	case n.Package != 0 && r.packages[n.Package] != nil:
		found = r.packages[n.Package].Types().Scope().Lookup(n.Name)
	case n.Import != "":
		pkg, err := r.Library.Import(n.Import)
		if err != nil {
			return nil, err
		}
		found = pkg.Scope().Lookup(n.Name)
	case n.Cell == 0 && n.Package == 0:
		found = types.Universe.Lookup(n.Name)
	}
	if found != nil && n.Method != "" {
		found, _, _ = types.LookupFieldOrMethod(found.Type(), true, found.Pkg(), n.Method)
	}
	if found == nil {
		return nil, damaged("it uses %q, which it does not declare", n.Name)
	}
	return found, nil
}

func (r *resolver) typeAt(index int) (slotType, error) {
	if index < 0 || index >= len(r.types) {
		return slotType{}, damaged("there is no type %d", index)
	}
	return r.types[index], nil
}

// longestType, in parts, keeps types that each use the one before twice from taking for ever to lay out.
const longestType = 10_000

func (r *resolver) addTypes(specs []typeSpec) error {
	sizes := make([]int, len(specs))
	for i, spec := range specs {
		parts := make([]slotType, len(spec.Parts))
		for j, index := range spec.Parts {
			var err error
			if parts[j], err = r.typeAt(index); err != nil {
				return err
			}
			sizes[i] += sizes[index] + 1
		}
		if sizes[i] > longestType {
			return damaged("type %d has more than %d parts", i, longestType)
		}
		t, err := r.slot(spec, parts)
		if err != nil {
			return err
		}
		r.types = append(r.types, t)
	}
	return nil
}

// slot leaves it to its caller's recover if the parts do not suit the kind.
func (r *resolver) slot(spec typeSpec, parts []slotType) (t slotType, err error) {
	if spec.Kind == "form" {
		form := stored.Named(spec.Name.Name)
		if form == nil {
			return t, damaged("this release does not know the type %q", spec.Name.Name)
		}
		return slotType{layout: form.Type}, nil
	}
	declared := make([]types.Type, len(parts))
	for i, part := range parts {
		if declared[i] = part.declared; part.declared == nil {
			return slotType{layout: composeLayout(spec, parts)}, nil
		}
	}
	if t.declared, err = r.compose(spec, declared); err != nil {
		return t, err
	}
	t.layout, err = r.Linker.Layout(t.declared)
	return t, err
}

// composeLayout is for types that are made of forms, which may have no name that a cell could use.
func composeLayout(spec typeSpec, parts []slotType) reflect.Type {
	switch spec.Kind {
	case "pointer":
		return reflect.PointerTo(parts[0].layout)
	case "slice":
		return reflect.SliceOf(parts[0].layout)
	case "array":
		return reflect.ArrayOf(int(spec.Length), parts[0].layout)
	}
	return reflect.MapOf(parts[0].layout, parts[1].layout)
}

func (r *resolver) compose(spec typeSpec, parts []types.Type) (types.Type, error) {
	variables := func(list []types.Type) *types.Tuple {
		var all []*types.Var
		for _, t := range list {
			all = append(all, types.NewParam(token.NoPos, nil, "", t))
		}
		return types.NewTuple(all...)
	}
	switch spec.Kind {
	case "named":
		return r.named(*spec.Name, parts)
	case "pointer":
		return types.NewPointer(parts[0]), nil
	case "slice":
		return types.NewSlice(parts[0]), nil
	case "array":
		return types.NewArray(parts[0], spec.Length), nil
	case "map":
		return types.NewMap(parts[0], parts[1]), nil
	case "func":
		return types.NewSignatureType(nil, nil, nil, variables(parts[:spec.Length]), variables(parts[spec.Length:]), spec.Variadic), nil
	case "struct":
		fields, tags := make([]*types.Var, len(parts)), make([]string, len(parts))
		for i, f := range spec.Fields {
			fields[i], tags[i] = types.NewField(token.NoPos, r.owner(f), f.Name, parts[i], f.Embedded), f.Tag
		}
		return types.NewStruct(fields, tags), nil
	case "interface":
		methods := make([]*types.Func, len(parts))
		for i, f := range spec.Fields {
			s := parts[i].(*types.Signature) // a copy, since it gets a receiver
			methods[i] = types.NewFunc(token.NoPos, r.owner(f), f.Name, types.NewSignatureType(nil, nil, nil, s.Params(), s.Results(), s.Variadic()))
		}
		return types.NewInterfaceType(methods, nil).Complete(), nil
	}
	for direction, kind := range channelKinds {
		if spec.Kind == kind {
			return types.NewChan(types.ChanDir(direction), parts[0]), nil
		}
	}
	return nil, damaged("there is no kind of type %q", spec.Kind)
}

func (r *resolver) named(n name, arguments []types.Type) (types.Type, error) {
	object, err := r.object(n)
	if err != nil {
		return nil, err
	}
	if _, isType := object.(*types.TypeName); !isType {
		return nil, damaged("%s is not a type", n.Name)
	}
	if len(arguments) == 0 {
		return object.Type(), nil
	}
	return types.Instantiate(nil, object.Type(), arguments, false)
}

// owner gives a package that is as good as the one of a field: only their paths are compared.
func (r *resolver) owner(f field) *types.Package {
	return gotype.NewInterpreted(cmp.Or(f.Private, gotype.NotebookPath), "main")
}
