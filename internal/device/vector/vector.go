// Package vector has the innermost loops of the CPU's copies and matrix products.
//
// Go does not vectorise loops, so each has assembly for AVX2 with FMA, and plain Go for other
// processors. Nothing checks bounds. Strides count elements, and may be negative.
package vector

import "unsafe"

// Enabled says whether assembly is used, here and by the FFT. Tests clear it to run the plain code.
var Enabled = available

// Bytes is the size of a vector register.
const Bytes = 32

// Float is a type that arithmetic is done in.
type Float interface{ float32 | float64 }

// Lanes is how many elements fill a register.
func Lanes[T any]() int { return Bytes / sizeOf[T]() }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func at[T any](p *T, i int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), i*sizeOf[T]())) }

// raw is what assembly takes, since it cannot be generic.
func raw[T any](p *T) unsafe.Pointer { return unsafe.Pointer(p) }
