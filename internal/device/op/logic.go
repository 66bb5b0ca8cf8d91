package op

import "gokernel/internal/dtype"

// Comparisons and logic. Whatever is not zero is true.
var (
	Equal = predicate("Equal", "a == b", Funcs{
		i64: eachPair(equal[int64]), f32: eachPair(equal[float32]), f64: eachPair(equal[float64]),
		c64: eachPair(equal[complex64]), c128: eachPair(equal[complex128]),
	})
	NotEqual = predicate("NotEqual", "a != b", Funcs{
		i64: eachPair(unequal[int64]), f32: eachPair(unequal[float32]), f64: eachPair(unequal[float64]),
		c64: eachPair(unequal[complex64]), c128: eachPair(unequal[complex128]),
	})
	Less         = predicate("Less", "a < b", orderings(less[int64], less[float32], less[float64]))
	LessEqual    = predicate("LessEqual", "a <= b", orderings(atMost[int64], atMost[float32], atMost[float64]))
	Greater      = predicate("Greater", "a > b", orderings(greater[int64], greater[float32], greater[float64]))
	GreaterEqual = predicate("GreaterEqual", "a >= b", orderings(atLeast[int64], atLeast[float32], atLeast[float64]))

	// And and Or take Bools.
	And = predicate("And", "a & b", Funcs{i64: eachPair(func(a, b int64) int64 { return a & b })})
	Or  = predicate("Or", "a | b", Funcs{i64: eachPair(func(a, b int64) int64 { return a | b })})

	Where = choice("Where")
	// Overlay is a Where whose b is a view that surrounds a box with zeros, and whose a is true in that box.
	// So a planner may copy the box into c.
	Overlay = choice("Overlay")
)

func choice(name string) *Op {
	return define(&Op{Name: name, CUDA: "a != T(0) ? b : c", Grad: "; Where(a, g, 0); Where(a, 0, g)", CPU: Funcs{
		i64: eachTriple(choose[int64]), f32: eachTriple(choose[float32]), f64: eachTriple(choose[float64]),
		c64: eachTriple(choose[complex64]), c128: eachTriple(choose[complex128]),
	}})
}

func predicate(name, cuda string, cpu Funcs) *Op {
	return define(&Op{Name: name, Result: func(dtype.DType) dtype.DType { return dtype.Bool }, CUDA: cuda, CPU: cpu})
}

func orderings(integers func(a, b int64) int64, singles func(a, b float32) int64, doubles func(a, b float64) int64) Funcs {
	return Funcs{i64: eachPair(integers), f32: eachPair(singles), f64: eachPair(doubles)}
}

// truth is a Bool in its register type.
func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func equal[T number](a, b T) int64    { return truth(a == b) }
func unequal[T number](a, b T) int64  { return truth(a != b) }
func less[T ordered](a, b T) int64    { return truth(a < b) }
func atMost[T ordered](a, b T) int64  { return truth(a <= b) }
func greater[T ordered](a, b T) int64 { return truth(a > b) }
func atLeast[T ordered](a, b T) int64 { return truth(a >= b) }

func choose[T number](condition, ifTrue, ifFalse T) T {
	if condition != 0 {
		return ifTrue
	}
	return ifFalse
}
