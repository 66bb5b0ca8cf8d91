// Package op is the table of elementwise operations. An entry holds everything about one
// operation: its type rule, its CUDA expression, its CPU functions and its derivatives.
//
// Kernels compute in five register types: Int64 (which carries every integer type and Bool),
// Float32, Float64, Complex64 and Complex128.
package op

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gokernel/internal/dtype"
)

// Op is an elementwise operation on up to three operands.
type Op struct {
	Name string
	// Inexact operations convert integer operands to Float32 first.
	Inexact bool
	// Quick marks one of those, or one with Support, that takes only a few instructions.
	Quick bool
	// Result gives the result's type from the operands', where the two differ.
	Result func(dtype.DType) dtype.DType
	// CUDA is an expression in the operands a, b and c, of register type T. It may use what Prelude and Support define.
	CUDA string
	// Support is CUDA source that only kernels with this operation pay for compiling. Operations may share one.
	Support string
	// CPU has a function for each register type that the operation is defined on.
	CPU Funcs
	// Grad has a Formula for each operand's gradient, with semicolons between. It is empty for a step function.
	Grad string

	parse     sync.Once
	gradients []*Formula
}

// Funcs holds a function, or nil, for each type of operand.
type Funcs [dtype.Complex128 + 1]Func

// Func applies an operation to arrays of n elements. The output may be one of the operands.
type Func func(n int, out, a, b, c unsafe.Pointer)

var table = map[string]*Op{}

func define(o *Op) *Op {
	if table[o.Name] != nil {
		panic("op: two operations are named " + o.Name)
	}
	table[o.Name] = o
	return o
}

// All lists the operations by name.
func All() []*Op {
	return slices.SortedFunc(maps.Values(table), func(a, b *Op) int { return strings.Compare(a.Name, b.Name) })
}

// Types gives the type that operands of a common type are converted to, and the result's type.
// It reports false if the operation is not defined on them.
func (o *Op) Types(common dtype.DType) (operand, result dtype.DType, ok bool) {
	operand = common
	if o.Inexact {
		operand = operand.Inexact()
	}
	result = operand
	if o.Result != nil {
		result = o.Result(operand)
	}
	return operand, result, o.CPU[Register(operand)] != nil
}

// Dear reports whether the operation costs some tens of additions, as most functions of floats do.
func (o *Op) Dear() bool { return !o.Quick && (o.Inexact || o.Support != "") }

// BuiltIn reports whether a GPU has an instruction for a Dear operation on some type. Its code then has no long path for rare arguments.
func (o *Op) BuiltIn(d dtype.DType) bool { return d == dtype.Float32 && (o == Exp || o == Log) }

// Flops is a rough price for one element.
func (o *Op) Flops() int {
	switch {
	case o.Dear():
		return 30
	case o.Quick:
		return 4
	}
	return 1
}

// Register is the type in which kernels hold elements of type d.
func Register(d dtype.DType) dtype.DType { return max(d, dtype.Int64) }
