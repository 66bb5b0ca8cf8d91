package mirror

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"gokernel/interp/internal/gotype"
)

// parts lists the types from which the layout of t is made.
func parts(t types.Type) []types.Type {
	var vars []*types.Var
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if !isCompiled(t) {
			return []types.Type{t.Underlying()}
		}
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		vars = slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables())
	case *types.Struct:
		vars = slices.Collect(t.Fields())
	}
	list := make([]types.Type, len(vars))
	for i, v := range vars {
		list[i] = v.Type()
	}
	return list
}

// recursive reports whether a cycle of types has to be cut at t, a struct or a
// named type. Cycles are cut at structs where there are any, so that a named
// type keeps the layout of its underlying type.
func recursive(t types.Type) bool {
	var seen typeutil.Map
	var leadsBack func(types.Type) bool
	leadsBack = func(part types.Type) bool {
		if types.Identical(part, t) {
			return true
		}
		if isStruct(part) && !isStruct(t) || seen.Set(part, true) != nil {
			return false
		}
		return slices.ContainsFunc(parts(part), leadsBack)
	}
	return slices.ContainsFunc(parts(t), leadsBack)
}

func isStruct(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.Struct)
	return ok
}

// holdsBlank reports whether the memory of a t includes a blank field that the
// layout has to rename.
func holdsBlank(t types.Type) bool {
	if isCompiled(t) {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return holdsBlank(t.Elem())
	case *types.Struct:
		return compiledOrigin(t) == nil && slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool {
			return f.Name() == "_" || holdsBlank(f.Type())
		})
	}
	return false
}

// compiledOrigin finds the compiled type behind a struct that no notebook could
// have written, as in type Stamp time.Time. The host may not know the types of
// its unexported fields, but it knows the whole.
func compiledOrigin(s *types.Struct) *types.Named {
	for f := range s.Fields() {
		if f.Exported() || gotype.Interpreted(f) {
			continue
		}
		scope := f.Pkg().Scope()
		for _, name := range scope.Names() { // sorted, so exported names come first
			if named, ok := scope.Lookup(name).Type().(*types.Named); ok && named.Underlying() == s {
				return named
			}
		}
		break
	}
	return nil
}
