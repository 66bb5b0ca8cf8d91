// Package op is the table of elementwise operations. An entry holds everything about one
// operation: its type rule, its CUDA expression and its CPU functions.
//
// Kernels compute in five register types: Int64 (which carries every integer type and Bool),
// Float32, Float64, Complex64 and Complex128.
package op

import (
	"unsafe"

	"gokernel/internal/dtype"
)

// Op is an elementwise operation on up to three operands.
type Op struct {
	Name string
	// Inexact operations convert integer operands to Float32 first.
	Inexact bool
	// RealResult operations give a real result for a complex operand.
	RealResult bool
	// CUDA is an expression in the operands a, b and c, of register type T. It may use what Prelude defines.
	CUDA string
	// CPU has a function for each register type that the operation is defined on.
	CPU Funcs
}

// Funcs holds one function for each operand register type.
type Funcs map[dtype.DType]Func

// Func applies an operation to arrays of n elements. The output may be one of the operands.
type Func func(n int, out, a, b, c unsafe.Pointer)

// Types gives the type that operands of a common type are converted to, and the result's type.
// It reports false if the operation is not defined on them.
func (o *Op) Types(common dtype.DType) (operand, result dtype.DType, ok bool) {
	operand = common
	if o.Inexact {
		operand = operand.Inexact()
	}
	result = operand
	if o.RealResult {
		result = result.Real()
	}
	return operand, result, o.CPU[Register(operand)] != nil
}

// Register is the type in which kernels hold elements of type d.
func Register(d dtype.DType) dtype.DType { return max(d, dtype.Int64) }
