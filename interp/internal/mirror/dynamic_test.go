package mirror_test

import (
	"bytes"
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"io"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"sync"
	"testing"
	"text/template"
	"time"
)

func samples() []any {
	seven := 7
	record := Record{Name: "a", Temp: 3, Levels: map[Level][]Level{1: {2}}, Extra: 1.5, hidden: 4, meta: meta{9}}
	return []any{
		Celsius(21.5), new(Celsius), (*Celsius)(nil), Point{1, 2}, &Point{3, 4}, []Celsius{1, 2}, [1]Point{{5, 6}},
		map[Point]Celsius{{1, 2}: 3, {0, 5}: 4}, record, &record, Circle{1, Point{2, 3}}, Label{Celsius: 5},
		Node{Value: 1, Kids: []Node{{Value: 2}}, visit: nil, inbox: nil}, Forest{{Kids: Forest{{}}}}, State(nil),
		List{{}, {{}}}, Trie{"a": {"b": nil}}, Loop(nil), Pair{}, Pipe(nil), Stamp{}, Conn{}, Key{"a", "b"}, Padded{A: 1, B: 2},
		Handle{&seven}, &Handle{&seven}, Lazy(func() string { return "lazy" }), Set{"a": true}, Wide{},
		&NotFound{"x"}, Code(3), Wrapped{io.EOF}, Ints{1}, &Counter{}, Ident{1, ast.NewIdent("x")}, Expr{},
		(func(Point, ...Celsius) (Level, error))(nil), make(chan<- Point), struct{}{}, struct{ A, B int }{1, 2},
		struct {
			a Celsius `key:"value"`
			_ int
		}{a: 1},
		struct {
			Celsius
			*Point
		}{Celsius: 2},
	}
}

func TestFormatting(t *testing.T) {
	n := newNotebook(t, fixture)
	for _, v := range samples() {
		for _, verb := range []string{"%v", "%+v", "%#v", "%T", "%s", "%d"} {
			agree(t, fmt.Sprintf("%s of %T", verb, v), fmt.Sprintf(verb, n.twin(v)), fmt.Sprintf(verb, v))
		}
	}
}

// describe gives what reflect knows about t.
func describe(t reflect.Type) string {
	s := fmt.Sprintln(t, t.Name(), t.PkgPath(), t.Kind(), t.Size(), t.Align(), t.Comparable())
	for m := range t.Methods() {
		s += fmt.Sprintln(m.Name, m.Type)
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			s += fmt.Sprintln(f.Name, f.PkgPath, f.Type, f.Tag, f.Offset, f.Anonymous)
		}
	}
	return s
}

func TestReflection(t *testing.T) {
	n := newNotebook(t, fixture)
	for _, v := range append(samples(), Log{}) {
		got, want := reflect.TypeOf(n.twin(v)), reflect.TypeOf(v)
		agree(t, want.String(), describe(got), describe(want))
		agree(t, "*"+want.String(), describe(reflect.PointerTo(got)), describe(reflect.PointerTo(want)))
	}
}

func TestSpelling(t *testing.T) {
	n := newNotebook(t, fixture)
	for expr, want := range map[string]reflect.Type{
		"any":     reflect.TypeFor[any](),
		"[]Shape": reflect.TypeFor[[]Shape](),
		"interface{ Shape; Summer; error }": reflect.TypeFor[interface {
			Shape
			Summer
			error
		}](),
		"struct{ Spot; int; error; meta }": reflect.TypeFor[struct {
			Spot
			int
			error
			meta
		}](),
	} {
		agree(t, expr, n.typ(expr), want)
	}
}

func TestOrdinaryTypesAreTheCompiledOnes(t *testing.T) {
	n := newNotebook(t, fixture)
	for _, v := range []any{1, []byte{}, map[string]any{}, time.Second, new(bytes.Buffer), struct{}{}, struct{ A int }{}} {
		if got := reflect.TypeOf(n.twin(v)); got != reflect.TypeOf(v) {
			t.Errorf("the dynamic type %v is not the compiled one", got)
		}
	}
}

func TestJSON(t *testing.T) {
	n := newNotebook(t, fixture)
	const input = `{"name":"ada","temp":36.6,"Levels":{"L1":["L2"]},"When":"2020-01-02T03:04:05Z","Extra":[1],"hidden":1,"id":"7","X":3}`
	roundTrip := func(record any) string {
		n.must(json.Unmarshal([]byte(input), record))
		addressable, err := json.Marshal(record)
		n.must(err)
		copied, err := json.Marshal(reflect.ValueOf(record).Elem().Interface())
		n.must(err)
		return fmt.Sprintln(string(addressable), string(copied), json.Unmarshal([]byte(`{"temp":"hot"}`), record))
	}
	agree(t, "a record", roundTrip(n.twin(new(Record))), roundTrip(new(Record)))

	var node Node
	n.must(json.Unmarshal([]byte(`{"Next":{"Kids":[{"Index":{"k":{"Value":5}}}]}}`), n.twin(&node)))
	agree(t, "a node", node.Next.Kids[0].Index["k"].Value, 5)
}

func TestErrors(t *testing.T) {
	n := newNotebook(t, fixture)
	missing := &NotFound{"key"}
	inner := n.twin(missing).(error)
	err := fmt.Errorf("lookup: %w", errors.Join(n.twin(Code(1)).(error), n.twin(Wrapped{inner}).(error)))
	agree(t, "the message", err, "lookup: code 1\nkey not found")
	for target, want := range map[error]bool{inner: true, io.EOF: true, n.twin(Code(1)).(error): true, n.twin(Code(2)).(error): false, Code(1): false} {
		agree(t, fmt.Sprint("errors.Is ", target), errors.Is(err, target), want)
	}
	for name, as := range map[string]func(error, any) bool{"errors.As": errors.As, "ErrorsAs": n.ErrorsAs} {
		var found *NotFound
		if !as(err, n.twin(&found)) || found != missing || as(io.EOF, n.twin(&found)) {
			t.Errorf("%s found %v", name, found)
		}
	}

	var timeout any
	if target := n.box("*Timeout", &timeout); n.ErrorsAs(io.EOF, target) || n.ErrorsAs(nil, target) || !n.ErrorsAs(err, target) || timeout != any(inner) {
		t.Errorf("ErrorsAs found %v for a notebook's interface", timeout)
	}
}

func TestStandardInterfaces(t *testing.T) {
	n := newNotebook(t, fixture)
	ints := Ints{3, 1, 2}
	sort.Sort(sort.Reverse(n.twin(ints).(sort.Interface)))
	agree(t, "sorted", ints, Ints{3, 2, 1})

	if _, ok := n.twin(ints).(heap.Interface); ok {
		t.Error("Ints has the methods of *Ints")
	}
	h := n.twin(&ints).(heap.Interface)
	heap.Init(h)
	heap.Push(h, 0)
	agree(t, "popped", []any{heap.Pop(h), heap.Pop(h), len(ints)}, []int{0, 1, 2})

	var counter Counter
	fmt.Fprint(n.twin(&counter).(io.Writer), "hello")
	n.twin(&counter).(sync.Locker).Lock()
	agree(t, "written, and can lock again", []any{counter.N, counter.TryLock()}, []any{5, false})
}

func TestUnexportedMethodsOfCompiledTypes(t *testing.T) {
	n := newNotebook(t, fixture)
	ident := n.twin(Ident{1, &ast.Ident{NamePos: 5, Name: "abc"}}).(ast.Expr)
	expr := n.twin(Expr{ident}).(ast.Expr)
	agree(t, "End", expr.End(), 8)
	if _, ok := n.typ("ast.Expr").Assert(expr); !ok {
		t.Error("an embedded ast.Expr does not make one")
	}

	// SliceOf calls an unexported method of its argument.
	agree(t, "SliceOf", reflect.SliceOf(n.twin(Described{reflect.TypeFor[int]()}).(reflect.Type)), "[]int")
}

func TestCallingConventions(t *testing.T) {
	n := newNotebook(t, fixture)
	wide, one := Wide{Words: [12]string{11: "last"}, Scale: 2}, 1
	type mixer interface {
		Mix(int8, float64, [3]string, *int) ([2]string, float64)
	}
	for _, v := range []any{wide, &wide} {
		agree(t, "Mix", fmt.Sprint(n.twin(v).(mixer).Mix(11, 1.5, [3]string{"a", "b"}, &one)), "[last b] 3")
	}
	agree(t, "Sum", n.twin(Point{1, 2}).(Summer).Sum("sum ", 4, 5), "sum 3 [4 5]")
	agree(t, "Spilled", n.twin(Spilled{p: &one}), "spilled 1")

	// A method expression takes its receiver by value.
	for _, v := range []fmt.Stringer{Celsius(1), new(Celsius), Handle{&one}, Set{}, Label{Celsius: 2}} {
		twin := reflect.ValueOf(n.twin(v))
		m, _ := twin.Type().MethodByName("String")
		agree(t, m.Type.String(), m.Func.Call([]reflect.Value{twin})[0], v.String())
		agree(t, "bound "+m.Type.String(), n.call(twin.Interface(), "fmt.Stringer", "String")[0], v.String())
	}

	var out strings.Builder
	n.must(template.Must(template.New("").Parse(`{{(.Add .Point).Sum "total " .R}}`)).Execute(&out, n.twin(Circle{9, Point{1, 2}})))
	agree(t, "a template", &out, "total 6 [9]")
}

func TestInterfaceEquality(t *testing.T) {
	n := newNotebook(t, fixture)
	counts := map[any]int{}
	for range 2 {
		for i := range 50 {
			for _, v := range []any{i, Level(i), Code(i), Point{i, i}, Key{strconv.Itoa(i)}, Label{Text: strconv.Itoa(i)}} {
				counts[n.twin(v)]++
			}
		}
	}
	agree(t, "keys, and one count", []int{len(counts), counts[n.twin(Point{7, 7})]}, []int{300, 2})

	equal := func(a, b any) string { return runtimePanic(t, func() { t.Log(a == b) }) }
	agree(t, "comparing slices", equal(n.twin(Ints{}), n.twin(Ints{})), equal(Ints{}, Ints{}))
}

func TestMapsHashAlikeUnderBothTypes(t *testing.T) {
	type twoWords = struct {
		F0, F1 int32
		F2     string
	}
	n := newNotebook(t, "package main; type Key struct{ a, b int32; s string }; type Table map[Key]int")
	// The layout is this compiled type, whose hash function is the compiler's.
	m := map[twoWords]int{}
	for i := range 100 {
		m[twoWords{int32(i), 1, "s"}] = i
	}
	for _, expr := range []string{"map[Key]int", "Table"} {
		dynamic := reflect.ValueOf(n.box(expr, m))
		for key, want := range dynamic.Seq2() {
			if got := dynamic.MapIndex(key); !got.IsValid() || got.Int() != want.Int() {
				t.Fatalf("%s lost the key %v", expr, key)
			}
		}
	}
}

func TestInstantiatedTypes(t *testing.T) {
	n := newNotebook(t, `package main
		type Chain[T any] struct { Head T; Tail *Chain[T] }
		func (c Chain[T]) First() T { return c.Head }
		var ints Chain[int]`)
	type chain struct {
		head int
		tail *chain
	}
	n.implement(n.method("ints", "First"), func(c chain) int { return c.head })
	x := n.box("ints", chain{head: 4, tail: nil})
	agree(t, "%#v", fmt.Sprintf("%#v", x), "main.Chain[int]{Head:4, Tail:(*main.Chain[int])(nil)}")
	agree(t, "First", x.(interface{ First() int }).First(), 4)
}
