package mirror_test

import (
	"fmt"
	"go/types"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

const randomTypeCount = 5

// randomType writes a type that may refer to any of T0, T1 and so on behind an
// indirection, but holds by value only those numbered below limit.
func randomType(r *rand.Rand, depth, limit int) string {
	if depth == 0 {
		if i := r.IntN(randomTypeCount); i < limit {
			return fmt.Sprint("T", i)
		}
		return []string{"byte", "string", "float32", "any", "error", "struct{}"}[r.IntN(6)]
	}
	held := func() string { return randomType(r, r.IntN(depth), limit) }
	behind := func() string { return randomType(r, r.IntN(depth), randomTypeCount) }
	switch r.IntN(9) {
	case 0:
		return "*" + behind()
	case 1:
		return "[]" + behind()
	case 2:
		return fmt.Sprintf("map[[1]*%s]%s", behind(), behind())
	case 3:
		return fmt.Sprintf("func(%s, ...%s) %s", behind(), behind(), behind())
	case 4:
		return fmt.Sprintf("interface{ M() %s }", behind())
	case 5:
		return fmt.Sprintf("[%d]%s", r.IntN(3), held())
	case 6:
		return fmt.Sprintf("struct{ _ %s; B %s }", held(), held())
	}
	return fmt.Sprintf("struct{ A %s; %s %s }", held(), []string{"b", "B"}[r.IntN(2)], held())
}

// partsOf pairs the parts of t with those of rt, its layout or dynamic type.
func partsOf(t types.Type, rt reflect.Type) (parts []types.Type, reflected []reflect.Type) {
	add := func(part types.Type, r reflect.Type) { parts, reflected = append(parts, part), append(reflected, r) }
	switch t := t.Underlying().(type) {
	case *types.Map:
		add(t.Key(), rt.Key())
		add(t.Elem(), rt.Elem())
	case interface{ Elem() types.Type }:
		add(t.Elem(), rt.Elem())
	case *types.Signature:
		add(t.Params().At(0).Type(), rt.In(0))
		add(t.Params().At(1).Type(), rt.In(1))
		add(t.Results().At(0).Type(), rt.Out(0))
	case *types.Struct:
		for i := range t.NumFields() {
			add(t.Field(i).Type(), rt.Field(i).Type)
		}
	}
	return parts, reflected
}

func TestRandomRecursiveTypes(t *testing.T) {
	sizes := types.SizesFor("gc", runtime.GOARCH)
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var source strings.Builder
		source.WriteString("package main\n")
		for i := range randomTypeCount {
			fmt.Fprintf(&source, "type T%d %s\n", i, randomType(r, 3, i))
		}
		n := newNotebook(t, source.String())

		layoutOf := func(typ types.Type) reflect.Type {
			layout, err := n.Layout(typ)
			n.must(err)
			return layout
		}
		dynamicOf := func(typ types.Type) reflect.Type {
			pointer, err := n.Type(types.NewPointer(typ))
			n.must(err)
			return reflect.TypeOf(pointer.Box(reflect.New(layoutOf(typ)))).Elem()
		}
		var check func(typ types.Type, of func(types.Type) reflect.Type)
		check = func(typ types.Type, of func(types.Type) reflect.Type) {
			got := of(typ)
			if int64(got.Size()) != sizes.Sizeof(typ) || got.Comparable() != types.Comparable(typ) {
				t.Fatalf("%v has the wrong size or comparability in\n%s", typ, &source)
			}
			parts, reflected := partsOf(typ, got)
			for i, part := range parts {
				if of(part) != reflected[i] {
					t.Fatalf("part %d of %v is %v, want %v, in\n%s", i, typ, reflected[i], of(part), &source)
				}
				if _, named := part.(*types.Named); !named {
					check(part, of)
				}
			}
		}
		for _, i := range r.Perm(randomTypeCount) {
			check(n.eval(fmt.Sprint("T", i)), dynamicOf)
			check(n.eval(fmt.Sprint("T", i)), layoutOf)
		}
	}
}
