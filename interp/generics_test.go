package interp_test

import (
	"fmt"
	"os"
	"testing"

	"gokernel/interp"
)

const stack = `
	type Stack[T any] struct{ items []T }
	func (s *Stack[T]) Push(x T) { s.items = append(s.items, x) }
	func (s Stack[E]) String() string { return fmt.Sprint("stack of ", s.items) }`

func TestGenericsWorkAcrossCells(t *testing.T) {
	s := newSession(t)
	s.run(stack)
	s.run(`
		type number interface{ ~int | ~float64 }
		func sum[T number](xs ...T) (total T) { for _, x := range xs { total += x }; return }`)
	s.run("var whole Stack[int]; whole.Push(sum(1, 2))")
	s.run(stack)
	s.expect(`var same Stack[int] = whole; fmt.Sprintf("%v %T", same, &same)`, "stack of [3] *main.Stack[int]")
	s.expect("type metres float64; var p interface{ Push(metres) } = new(Stack[metres]); p.Push(sum[metres](1, .5)); p", "stack of [1.5]")
	s.expect(`fmt.Sprintf("%T %T", slices.Values([]int{}), new(atomic.Pointer[metres]))`, "iter.Seq[int] *atomic.Pointer[main.metres]")
	s.fails(`sum("a")`, "TypeError", "string does not satisfy number")
}

func TestEarlierCallersSeeRedefinedGenerics(t *testing.T) {
	s := newSession(t)
	s.run(stack)
	s.run(`
		func twice[T any](x T) []T { return []T{x, x} }
		func wrapped[T any](x T) []T { return twice(x) }
		var boxed any = Stack[string]{}
		func report() string { var s Stack[int]; s.Push(1); return fmt.Sprint(wrapped(1), twice("a"), s, boxed) }`)
	s.expect("report()", "[1 1] [a a] stack of [1] stack of []")
	s.run(`
		func twice[U any](x U) []U { return []U{x} }
		func (s Stack[T]) String() string { return fmt.Sprint(len(s.items), " items") }`)
	s.expect("report()", "[1] [a] 1 items 0 items")
	s.fails("func twice[U any](x U) []U { return missing }\nfunc (s Stack[T]) String() string { return 1 }", "undefined: missing")
	s.expect("fmt.Sprint(report(), Stack[bool]{})", "[1] [a] 1 items 0 items0 items")
}

func TestAGenericTypeCanGainMethodsInALaterCell(t *testing.T) {
	s := newSession(t)
	s.run(stack)
	s.run("type holder struct{ Stack[int] }; var h holder; h.Push(7); var boxed any = &h; fmt.Sprint(boxed)")
	s.fails("func (s *Stack[T]) Peek() T { return missing }", "undefined: missing")
	s.fails("h.Peek()", "h.Peek undefined")
	s.run("func (s *Stack[T]) Peek() T { return s.items[0] }")
	s.expect("h.Peek() + boxed.(interface{ Peek() int }).Peek()", "14")
	s.run("func (s *Stack[T]) Peek(i int) (T, bool) { return s.items[i], true }")
	s.expect("h.Peek(0)", "7 true")
}

func TestARefusedCellLeavesNoMethodWithoutCode(t *testing.T) {
	s := newSession(t)
	s.run(stack)
	s.fails("fmt.Println(Stack[uint8]{}); copied := *tensor.Ones(1)", "NotSupported")
	s.expect("Stack[uint8]{}", "stack of []")
}

func TestConstraintsSeeTheMethodsOfTheSameCell(t *testing.T) {
	s := newSession(t)
	s.expect(`
		type labelled[T fmt.Stringer] struct{ value T }
		type id int
		func (id) String() string { return "id" }
		type record struct{ key labelled[id] }
		record{}.key.value`, "id")
	s.fails("type bad struct{ key labelled[int] }", "TypeError: In[2]:1:22: int does not satisfy fmt.Stringer")
}

func TestEndlessInstantiationIsRefused(t *testing.T) {
	newSession(t).fails("type pair[A, B any] struct{}; func grow[T any]() { grow[pair[T, T]]() }; grow[int]()", "instantiation cycle")
}

func TestATracebackHasNoFrameOfAStandardGeneric(t *testing.T) {
	s := newSession(t)
	places := s.fails("slices.IndexFunc([]int{0}, func(n int) bool {\nreturn 1/n > 0 })", "In[1]:2: runtime error: integer divide by zero")
	want := []interp.Place{
		{Cell: 1, Line: 1, Text: "slices.IndexFunc([]int{0}, func(n int) bool {"},
		{Cell: 1, Line: 2, Function: "func", Text: "return 1/n > 0 })"},
	}
	if fmt.Sprint(places) != fmt.Sprint(want) {
		t.Errorf("got %+v", places)
	}
	s.fails("\nslices.Max([]int{})", "Panic: In[2]:2: slices.Max: empty list")
	s.fails("next, _ := iter.Pull(func(func(int) bool) { panic(7) })\nnext()", "Panic: In[3]:2: 7")
}

func TestTensorsAreCountedInsideGenerics(t *testing.T) {
	s := newSession(t)
	s.run(stack + `
		func iterate[T any](x T, steps int, step func(T) T) T {
			for range steps { x = step(x) }
			return x
		}
		var latest atomic.Pointer[tensor.Tensor]
		var history Stack[*tensor.Tensor]
		gpumem.ResetPeak()`)
	s.expect(`
		last := iterate(tensor.Zeros(256, 1024), 50, func(x *tensor.Tensor) *tensor.Tensor {
			next := x.Add(1)
			latest.Store(next)
			history.Push(next)
			history.items = slices.Delete(history.items, 0, len(history.items)-1)
			return next
		})
		fmt.Sprint(latest.Load().Mean().Item(), gpumem.Peak()>>20 <= 4)`, "50 true")
	s.expect("last = nil; latest.Store(nil); history.items = nil; gpumem.Allocated()>>20 <= 1", "true")
	s.expect("gpumem.Allocated()", "0")
}

func TestAnInterruptInAStandardIteratorNamesTheCellsLoop(t *testing.T) {
	s := newSession(t)
	s.run("many := make([]struct{}, 1<<40)")
	s.expectError(s.interrupt("\nfor range slices.Values(many) {\n"+arm+"}", 0, 1), "stopped the loop at In[2]:2 after a whole iteration.\n")
	s.expectError(s.interrupt("for range slices.Values(many) {\nfor "+arm+"; {} }", 0, 1), "The enclosing loop at In[3]:1 was mid-iteration")
}

func TestAGenericFunctionWrittenForAnOlderMethodIsRefusedClearly(t *testing.T) {
	s := newSession(t)
	s.run(`
		type T struct{}
		func (T) size() int { return 1 }
		func direct[A any]() any { return T{}.size() }
		func constrained[A interface{ size() int }](a A) int { return a.size() }
		constrained(T{})`)
	printed(t, func() { s.run("func (T) size() float64 { return 2.5 }") }, &os.Stderr)
	s.fails("direct[int]()", "In[3]:1:", "direct was written for an older version of the method size")
	s.run("func constrained[A interface{ size() int }](a A) int { return a.size() + 1 }")
	s.fails("constrained", "TypeError: In[5]:1:1: cannot infer A")
}
