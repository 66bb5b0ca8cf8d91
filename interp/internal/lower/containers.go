package lower

import (
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

func (f *function) emitMakeSlice(in *ssa.MakeSlice) {
	t := f.layout(in.Type())
	f.setSite(f.here())
	f.compute(in, f.uses(in.Len, in.Cap), func(in []reflect.Value) reflect.Value { return rt.MakeSlice(t, rt.Int(in[0]), rt.Int(in[1])) })
}

func (f *function) emitSlice(in *ssa.Slice) {
	t, args := f.layout(in.Type()), f.uses(in.X)
	array, _ := in.X.(*ssa.Alloc)
	isMake := array != nil && array.Comment == "makeslice" && array.Pos() == in.Pos() // with a constant capacity
	var given []int
	for i, bound := range []ssa.Value{in.Low, in.High, in.Max} {
		if bound != nil {
			given, args = append(given, i), append(args, f.use(bound))
		}
	}
	f.setSite(f.here())
	f.compute(in, args, func(in []reflect.Value) reflect.Value {
		if isMake && uint(rt.Int(in[1])) > uint(in[0].Elem().Len()) {
			return rt.MakeSlice(t, rt.Int(in[1]), in[0].Elem().Len()) // panics in the words of make
		}
		var bounds [3]reflect.Value
		for arg, i := range given {
			bounds[i] = in[1+arg]
		}
		return mirror.Reinterpret(rt.Slice(in[0], bounds[0], bounds[1], bounds[2]), t)
	})
	bits := 0
	for _, i := range given {
		bits |= 1 << i
	}
	f.shortcut(bindSlice, bits)
}

func (f *function) emitArrayPointer(in *ssa.SliceToArrayPointer) {
	t := f.layout(in.Type())
	f.setSite(f.here())
	f.compute(in, f.uses(in.X), func(in []reflect.Value) reflect.Value { return rt.ArrayPointer(in[0], t) })
}

func (f *function) emitMakeMap(in *ssa.MakeMap) {
	t := f.layout(in.Type())
	f.compute(in, nil, func([]reflect.Value) reflect.Value { return reflect.MakeMap(t) })
}

func (f *function) emitLookup(in *ssa.Lookup) {
	commaOK := in.CommaOk
	f.setSite(f.here())
	f.native(f.registersOf(in), f.uses(in.X, in.Index), func(in []reflect.Value) []reflect.Value {
		value, ok := rt.Lookup(in[0], in[1])
		return withOK(value, ok, commaOK)
	})
	f.shortcut(bindMap, 0)
}

func (f *function) emitMapUpdate(in *ssa.MapUpdate) {
	f.setSite(f.here())
	logged := f.isLogged(in, in.Map)
	f.perform(f.uses(in.Map, in.Key, in.Value), func(frame *rt.Frame, in []reflect.Value) { frame.SetKey(in[0], in[1], in[2], logged) })
	f.shortcut(bindMap, map[bool]int{true: 1}[logged])
}

func (f *function) emitRange(in *ssa.Range) {
	f.compute(in, f.uses(in.X), func(in []reflect.Value) reflect.Value { return reflect.ValueOf(rt.Range(in[0])) })
}

// emitNext gives ok, the key and the value, of which the last two may be unused.
func (f *function) emitNext(in *ssa.Next) {
	results, bind := slices.Clone(f.registersOf(in)), bindNextRune
	parts := []reflect.Type{boolType, intType, reflect.TypeFor[rune]()}
	if !in.IsString {
		m := f.layout(in.Iter.(*ssa.Range).X.Type())
		parts, bind = []reflect.Type{boolType, m.Key(), m.Elem()}, bindNextEntry
	}
	used := 0
	for i, t := range parts {
		if results[i].typ == nil {
			results[i] = f.temporary(t)
		} else {
			used |= 1 << i
		}
	}
	f.emit(op{code: opNative, results: results, args: f.uses(in.Iter), number: used, bind: bind})
}
