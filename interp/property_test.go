package interp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/interp"
)

var interruptCount = flag.Int("interrupts", 40, "how many interrupts the memory property test makes")

// Every tensor travels with the number that fills it, so its value can be checked wherever it ends
// up, and the distinct numbers that the notebook reaches say how much must be allocated.
const propertyPrelude = `
	type item struct { x *tensor.Tensor; n int }
	type holder struct { a item; more [2]item }
	func (h *holder) put(v item) { h.a = v }
	func (h holder) get() item { return h.a }

	serial := 0
	func fresh() item { serial++; return item{tensor.Full(serial, 64, 64), serial} }
	func derive(v item) item { serial++; return item{v.x.Roll(1, 0).Add(serial - v.n), serial} }
	func checked(v item) item {
		if low, high := v.x.Min().Item(), v.x.Max().Item(); low != float64(v.n) || high != low {
			panic(fmt.Sprint("WRONG: ", v.n, " holds ", low, " to ", high))
		}
		return v
	}
	func same(v item) item { return v }
	func second(items ...item) item { return items[1] }
	func deferred(v item) (result item) { defer func(kept item) { result = kept }(v); return fresh() }
	func recovered(v item) (result item) { defer func() { recover() }(); result = v; local := derive(v); panic(local) }
	func viaChannel(v item) item { c := make(chan item, 1); c <- v; return <-c }
	func viaGoroutine(v item) item { c := make(chan item, 1); go func(v item) { c <- v }(v); return <-c }
	func viaSlice(v item) item { s := append([]item{fresh()}, derive(v)); p := &s[1]; s = nil; gpumem.Allocated(); return *p }
	func viaMap(v item) item { for _, w := range (map[int]item{0: derive(v)}) { gpumem.Allocated(); v = w }; return v }
	func viaBox(v item) item { var g interface{ get() item } = holder{a: derive(v)}; get := g.get; gpumem.Allocated(); return get() }
	func viaLibrary(v item) item { var a atomic.Value; a.Store([]item{derive(v)}); gpumem.Allocated(); return a.Load().([]item)[0] }
	func viaCallback(v item) item { s := []item{derive(v)}; sort.Search(2, func(int) bool { s = []item{checked(s[0])}; return false }); return s[0] }
	func rotated(s []item, v item) []item { return []item{checked(s[1]), v} }
	type node struct { items []item; next *node; extra any }
	func ring(v, w item) *node { n := &node{items: []item{v, w}}; n.next = &node{[]item{w, v}, n, &holder{a: v}}; return n }
	func cell(v item) (func() item, func(item)) { return func() item { return v }, func(w item) { v = w } }

	a, b := fresh(), fresh()
	list, table := []item{fresh(), fresh()}, map[int]item{0: fresh()}
	value, pointer := holder{fresh(), [2]item{a, a}}, &holder{fresh(), [2]item{b, b}}
	var boxed any = fresh()
	get, set := cell(fresh())
	nodes := ring(fresh(), fresh())

	func audit() int {
		all := append([]item{a, b, table[0], boxed.(item), get()}, list[:cap(list)]...)
		for _, h := range []holder{value, *pointer} { all = append(all, h.a, h.more[0], h.more[1]) }
		for _, n := range []*node{nodes, nodes.next} {
			all = append(all, n.items[:cap(n.items)]...)
			if h, ok := n.extra.(*holder); ok { all = append(all, h.a, h.more[0], h.more[1]) }
		}
		distinct := map[int]bool{}
		for _, v := range all {
			if v.x != nil { distinct[checked(v).n] = true }
		}
		return len(distinct)
	}`

var (
	places   = []string{"a", "b", "list[0]", "list[1]", "table[0]", "value.a", "value.more[1]", "pointer.a", "pointer.more[0]", "local", "nodes.items[0]", "nodes.next.items[1]"}
	sources  = append([]string{"fresh()", "fresh()", "boxed.(item)", "get()", "pointer.get()"}, places...)
	wrappers = []string{
		"derive(%s)", "derive(%s)", "checked(%s)", "same(%s)", "second(a, %s)", "deferred(%s)", "recovered(%s)", "viaChannel(%s)", "viaGoroutine(%s)",
		"viaSlice(%s)", "viaMap(%s)", "viaBox(%s)", "viaLibrary(%s)", "viaCallback(%s)",
	}
	// In a statement, P stands for a place and E for an expression.
	statements = []string{
		"P = E", "P = E", "P = E", "P, P = E, E", "boxed = E", "set(E)", "get, set = cell(E)", "pointer.put(E)",
		"value = *pointer", "*pointer = value", "pointer = &holder{E, value.more}", "value.more = pointer.more",
		"list = append(list[:1], E)", "list = append(list[:1:1], E)", "list = []item{E, E}", "copy(list, []item{E})",
		"table = map[int]item{0: E}", "for _, v := range list { P = v }", "{ kept := E; P = E; P = checked(kept) }",
		"{ put := pointer.put; put(E) }", "sort.Slice(list, func(i, j int) bool { return list[i].n > list[j].n })",
		"list = rotated(list, E)", "nodes = ring(E, E)", "nodes = nodes.next", "nodes.items = rotated(nodes.next.items, E)",
		"nodes.items, list = list, nodes.items", "nodes.extra = pointer", "nodes.next.extra = nil",
		"{ old := nodes; nodes = ring(E, E); P = checked(old.next.items[0]) }", "{ old := list[1:]; list = rotated(list, E); P = checked(old[0]) }",
	}
)

// dropContainers computes nothing, so a failure that follows brings the old ones back.
const dropContainers = "list, nodes, boxed = []item{derive(list[0]), a}, ring(derive(nodes.items[0]), b), derive(boxed.(item))\n"

func pick(r *rand.Rand, choices []string) string { return choices[r.IntN(len(choices))] }

func randomStatements(r *rand.Rand) string {
	var text strings.Builder
	for range 1 + r.IntN(5) {
		for _, char := range pick(r, statements) + "\n" {
			switch char {
			case 'P':
				text.WriteString(pick(r, places))
			case 'E':
				expression := pick(r, sources)
				for range r.IntN(3) {
					expression = fmt.Sprintf(pick(r, wrappers), expression)
				}
				text.WriteString(expression)
			default:
				text.WriteRune(char)
			}
		}
	}
	return text.String()
}

func TestRandomCellsHoldExactlyWhatTheyReach(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s, r := newSession(t), rand.New(rand.NewPCG(2, 0))
	s.run(propertyPrelude)
	if err := gpumem.SetLimit(8 << 20); err != nil {
		t.Fatal(err)
	}
	for interrupts := 0; interrupts < *interruptCount && !t.Failed(); {
		body := "local := checked(fresh())\n" + randomStatements(r)
		loop := "for range 3 {\n" + randomStatements(r) + "}\n"
		var code, expected string
		var failure *interp.Error
		switch r.IntN(5) {
		case 0:
			code = "func() {\n" + body + loop + "}()"
		case 1:
			code, expected = "{\n"+body+loop+"panic(local)\n}", "Panic"
		case 2: // what is pending is computed first, since a field would keep the failure
			code, expected = "{\n"+body+"gpumem.Allocated()\n"+dropContainers+"a, b = fresh(), item{local.x.PadTo(4096, 4096), 0}\n}", "OutOfMemory"
		default:
			code, expected = "func() {\n"+body+arm+"for {\n"+randomStatements(r)+loop+"}\n}()", "Interrupted"
		}
		if expected == "Interrupted" {
			interrupts++
			failure = s.interrupt(code, time.Duration(r.IntN(2000))*time.Microsecond, 1+r.IntN(2))
		} else {
			_, failure = s.try(code, nil)
		}
		if failure == nil && expected != "" || failure != nil && (failure.Name != expected || strings.Contains(failure.Message, "WRONG")) {
			t.Fatalf("%s\ngave %v, want %q", code, failure, expected)
		}
		allocated := gpumem.Allocated()
		if reachable := s.run("audit()"); reachable != fmt.Sprint(float64(allocated)/unit) {
			t.Fatalf("%s\nleft %v tensors' worth allocated, and %s reachable", code, float64(allocated)/unit, reachable)
		}
	}
}
