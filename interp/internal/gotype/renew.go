package gotype

import (
	"go/types"
	"reflect"
	"slices"
)

// Renew makes the instances of the notebook's generic types, in and beneath the given types, forget their methods.
// An instance copies those from its generic type once and for all, but a later cell may add or change one.
func Renew(roots ...types.Type) {
	Walk(func(named *types.Named) {
		if named.TypeArgs().Len() > 0 && InNotebook(named.Obj()) {
			fresh, _ := types.Instantiate(nil, named.Origin(), slices.Collect(named.TypeArgs().Types()), false) // fails only if asked to validate
			reflect.ValueOf(named).Elem().Set(reflect.ValueOf(fresh).Elem())
		}
	}, roots...)
}

// Walk visits the named types in the roots, and in the declarations of those that are the notebook's.
func Walk(visit func(*types.Named), roots ...types.Type) {
	seen := map[types.Type]bool{nil: true}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !seen[t] {
			seen[t] = true
			if named, ok := t.(*types.Named); ok {
				visit(named)
			}
			queue = append(queue, parts(t)...)
		}
	}
}

// parts lists the types that t mentions. It leaves the inside of an instance unexpanded.
func parts(t types.Type) (all []types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		return []types.Type{types.Unalias(t)}
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			return append(slices.Collect(t.TypeArgs().Types()), t.Origin())
		}
		if InNotebook(t.Obj()) {
			return append(typesOf(slices.Collect(t.Methods())), t.Underlying())
		}
	case *types.TypeParam:
		return []types.Type{t.Constraint()}
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		return typesOf(slices.Collect(t.Variables()))
	case *types.Struct:
		return typesOf(slices.Collect(t.Fields()))
	case *types.Interface:
		return typesOf(slices.Collect(t.Methods()))
	}
	return nil
}

func typesOf[O types.Object](objects []O) (all []types.Type) {
	for _, object := range objects {
		all = append(all, object.Type())
	}
	return all
}
