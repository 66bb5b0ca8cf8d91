package mirror_test

import (
	"go/types"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"gokernel/interp/internal/mirror"
)

func TestPlainLayouts(t *testing.T) {
	n := newNotebook(t, fixture)
	type point = struct{ F0, F1 int }
	for expr, want := range map[string]reflect.Type{
		"1.5":     reflect.TypeFor[float64](),
		"'x'":     reflect.TypeFor[rune](),
		"Celsius": reflect.TypeFor[float64](),
		"Stamp":   reflect.TypeFor[time.Time](),
		"Spot":    reflect.TypeFor[point](),
		"Circle": reflect.TypeOf(struct {
			F0 int
			F1 point
		}{}),
		"struct{}":                 reflect.TypeFor[struct{}](),
		"struct{ a, b int `tag` }": reflect.TypeFor[point](),
		"Shape":                    reflect.TypeFor[any](),
		"interface{ io.Writer }":   reflect.TypeFor[any](),
		"map[error][]io.Writer":    reflect.TypeFor[map[error][]io.Writer](),
		"chan<- *[3]time.Duration": reflect.TypeFor[chan<- *[3]time.Duration](),
		"Point{}.Sum":              reflect.TypeFor[func(string, ...int) string](),
	} {
		if got := n.layout(expr); got != want {
			t.Errorf("the layout of %s is %v, want %v", expr, got, want)
		}
	}
}

func TestRecursiveLayouts(t *testing.T) {
	// The result must not depend on where the cycle is entered.
	for _, first := range []string{"Node", "*Node", "[]Node", "map[string]*Node", "func(Node) *Node", "Forest", "Tree", "[]List"} {
		n := newNotebook(t, fixture)
		n.layout(first)
		same := func(what string, all ...reflect.Type) {
			t.Helper()
			for _, other := range all[1:] {
				if other != all[0] {
					t.Errorf("starting from %s, the layouts of %s differ: %v", first, what, all)
				}
			}
		}
		node := n.layout("Node")
		pointer := reflect.PointerTo(node)
		same("*Node", n.layout("*Node"), node.Field(1).Type, pointer)
		same("[]Node", n.layout("[]Node"), node.Field(2).Type, reflect.SliceOf(node))
		same("the map", n.layout("map[string]*Node"), node.Field(3).Type, reflect.MapOf(reflect.TypeFor[string](), pointer))
		same("the func", n.layout("func(Node) *Node"), node.Field(4).Type, reflect.FuncOf([]reflect.Type{node}, []reflect.Type{pointer}, false))
		same("the chan", n.layout("chan Node"), node.Field(5).Type, reflect.ChanOf(reflect.BothDir, node))
		underlying, err := n.Layout(n.eval("Node").Underlying())
		n.must(err)
		same("Node", node, underlying)
		same("Forest", n.layout("Forest"), n.layout("Tree").Field(0).Type, reflect.SliceOf(n.layout("Tree")))
		same("State", n.layout("State"), n.layout("State").Out(0))
		same("Pair", n.layout("*Pair"), n.layout("Pair").Elem())
		same("[]List", n.layout("[]List"), reflect.SliceOf(n.layout("List")))
		for _, name := range []string{"List", "Trie", "Loop", "Pipe"} {
			same(name, n.layout(name), n.layout(name).Elem())
		}
		if !n.layout("[]List").AssignableTo(n.layout("List")) {
			t.Error("a []List cannot be assigned to a List")
		}
	}
}

func TestRecursiveFuncCalls(t *testing.T) {
	n := newNotebook(t, fixture)
	steps := 0
	var state reflect.Value
	state = reflect.MakeFunc(n.layout("State"), func([]reflect.Value) []reflect.Value {
		steps++
		return []reflect.Value{state}
	})
	state.Call(nil)[0].Call(nil)
	mirror.Reinterpret(state, reflect.TypeFor[State]()).Interface().(State)()()
	agree(t, "steps", steps, 4)
}

func TestBlankFieldsAreIgnored(t *testing.T) {
	n := newNotebook(t, fixture)
	const nested = "struct{ P [1]Padded }"
	withBlank := func(blank int64) reflect.Value {
		v := reflect.New(n.layout(nested)).Elem()
		v.Field(0).Index(0).Field(1).SetInt(blank)
		return v
	}
	a, b := withBlank(1), withBlank(2)
	if a.Interface() != b.Interface() || n.typ(nested).Box(a) != n.typ(nested).Box(b) {
		t.Error("== compares a blank field")
	}

	// Maps of up to eight entries could find a key under the wrong hash.
	byLayout, byDynamic := reflect.MakeMap(n.layout("map["+nested+"]bool")), map[any]bool{}
	for i := range int64(100) {
		byLayout.SetMapIndex(withBlank(i), reflect.ValueOf(true))
		byDynamic[n.typ(nested).Box(withBlank(i))] = true
	}
	agree(t, "distinct keys", []int{byLayout.Len(), len(byDynamic)}, []int{1, 1})

	b.Field(0).Index(0).Field(2).SetInt(1)
	if a.Interface() == b.Interface() {
		t.Error("== skips the field after a blank one")
	}
}

func TestRefusals(t *testing.T) {
	n := newNotebook(t, `package main
		import "os"
		type Bad struct { next *Bad; file *os.File }
		type Huge chan [1 << 20]byte
		type Generic[T any] struct{ v T }`)
	for want, typ := range map[string]types.Type{
		"os.File is unknown to the host":   n.eval("*Bad"),
		"element size too large":           n.eval("Huge"),
		"T has no run-time representation": n.pkg.Scope().Lookup("Generic").Type(),
		"untyped nil":                      types.Typ[types.UntypedNil],
	} {
		// A second try would succeed if the first left a draft behind.
		_, layoutErr := n.Layout(typ)
		_, typeErr := n.Type(typ)
		for _, err := range []error{layoutErr, typeErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v: got error %v, want %q", typ, err, want)
			}
		}
	}
}

func TestReinterpret(t *testing.T) {
	p := Point{1, 2}
	mirror.Reinterpret(reflect.ValueOf(&p).Elem(), reflect.TypeFor[struct{ F0, F1 int }]()).Field(1).SetInt(5)
	agree(t, "a variable, written through", p, Point{1, 5})

	type anything any
	result := reflect.ValueOf(func() anything { return 3 }).Call(nil)[0]
	agree(t, "an interface", mirror.Reinterpret(result, reflect.TypeFor[any]()), 3)

	defer func() { agree(t, "a mismatch", recover(), "mirror: int and string differ in memory layout") }()
	mirror.Reinterpret(reflect.ValueOf(1), reflect.TypeFor[string]())
}
