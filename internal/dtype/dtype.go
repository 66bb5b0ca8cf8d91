// Package dtype names the element types of tensors and array files, and says how they combine.
package dtype

import "fmt"

// DType is an element type. The constants run from the narrowest to the widest.
type DType uint8

// The element types.
const (
	Bool DType = iota
	Uint8
	Int16
	Uint16
	Int32
	Int64
	Float32
	Float64
	Complex64
	Complex128
)

// Kind is a family of element types. A later kind can stand for the values of an earlier one.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	Integer
	Float
	Complex
)

var table = [...]struct {
	name string
	size int
	kind Kind
}{
	Bool:       {"Bool", 1, Boolean},
	Uint8:      {"Uint8", 1, Integer},
	Int16:      {"Int16", 2, Integer},
	Uint16:     {"Uint16", 2, Integer},
	Int32:      {"Int32", 4, Integer},
	Int64:      {"Int64", 8, Integer},
	Float32:    {"Float32", 4, Float},
	Float64:    {"Float64", 8, Float},
	Complex64:  {"Complex64", 8, Complex},
	Complex128: {"Complex128", 16, Complex},
}

// Valid reports whether d is one of the constants.
func (d DType) Valid() bool { return int(d) < len(table) }

// Size is the number of bytes in one element.
func (d DType) Size() int { return table[d].size }

// Kind is the family that d belongs to.
func (d DType) Kind() Kind { return table[d].kind }

func (d DType) String() string {
	if !d.Valid() {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return table[d].name
}

// Real is the type of a complex type's parts. Any other type is its own.
func (d DType) Real() DType {
	switch d {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return d
}

// Complex is the complex type with d's precision, which is single for integers.
func (d DType) Complex() DType {
	if d.Real() == Float64 {
		return Complex128
	}
	return Complex64
}

// Epsilon is the step from 1 to the next number of a float type, or of a complex type's parts.
func (d DType) Epsilon() float64 {
	if d.Real() == Float32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Inexact is d if that is a float or complex type, and Float32 otherwise.
func (d DType) Inexact() DType { return max(d, Float32) }

// Wide is the type in which sums of d are accumulated.
func (d DType) Wide() DType { return [...]DType{Int64, Int64, Float64, Complex128}[d.Kind()] }

// Promote gives the type in which elements of a and b combine, by PyTorch's rules.
func Promote(a, b DType) DType {
	lo, hi := min(a, b), max(a, b)
	switch {
	case lo == Int16 && hi == Uint16:
		return Int32
	case lo == Float64 && hi == Complex64:
		return Complex128
	}
	return hi
}

// PromoteWeak combines strong with the type of a scalar, which counts only if it is of a later kind.
func PromoteWeak(strong, weak DType) DType {
	switch {
	case weak.Kind() <= strong.Kind():
		return strong
	case strong.Kind() == Float:
		return strong.Complex()
	}
	return weak
}
