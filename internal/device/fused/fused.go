// Package fused describes a fused kernel in a form that every back end can run: a straight-line
// program, evaluated once for each position of a grid, and what becomes of its values.
//
// Sizes, offsets and scalars are parameters, so kernels that differ only in those share their code.
package fused

import (
	"encoding/binary"
	"math"

	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Kernel is a program over Rows × Columns positions.
//
// Each launch brings its own Params. An index among them is a multiple of the one here, so that code
// can rely on its alignment: a size is the same, and an offset stands here as 1, 2 or 4.
//
// An output may share its buffer with an input that is loaded at Position alone.
type Kernel struct {
	Rows, Columns int
	Code          []Instruction
	Params        []Scalar
	Inputs        int // buffers 0 to Inputs-1 are read, and one for each output follows them
	Outputs       []Output
	// Interleaved is a hint that neighbours in memory are in neighbouring rows, as in a sum over a leading axis.
	Interleaved bool
	// Extent bounds the magnitude of every index.
	Extent int
}

// Register names the value of the instruction with that index.
type Register int

// None stands for an operand that is not there.
const None Register = -1

// Kind says what an instruction does.
type Kind uint8

// The kinds of instruction.
const (
	Position Kind = iota // row*Columns + column
	Param                // Params[Slot]
	Load                 // the element of buffer Slot at offset Args[0]
	Gather               // the same, at an offset that depends on data
	Convert              // Args[0] as a Type
	Apply                // Op on Args
)

// Instruction computes one value of element type Type, which is held as op.Register(Type).
type Instruction struct {
	Kind Kind
	Type dtype.DType
	Op   *op.Op
	Args [3]Register
	Slot int
	// Index marks an Int64 that depends only on the position and on sizes. A Load's offset is one.
	Index bool
}

// Reads reports whether the instruction reads a buffer.
func (in Instruction) Reads() bool { return in.Kind == Load || in.Kind == Gather }

// Output writes a value to a buffer of element type Type: at every position or, if Reduce is set,
// once for each row, combined by Reduce starting from the Param register Initial.
type Output struct {
	Value   Register
	Type    dtype.DType
	Reduce  *op.Op
	Initial Register
}

// Scalar is a number in the bytes of its register type.
type Scalar [16]byte

// Int makes the Scalar for any integer type or Bool.
func Int(n int64) (s Scalar) {
	binary.NativeEndian.PutUint64(s[:], uint64(n))
	return s
}

// Int reads a Scalar that Int has made.
func (s *Scalar) Int() int64 { return int64(binary.NativeEndian.Uint64(s[:])) }

// Inexact makes the Scalar for a float or complex type.
func Inexact(z complex128, d dtype.DType) (s Scalar) {
	if d.Real() == dtype.Float32 {
		binary.NativeEndian.PutUint32(s[:], math.Float32bits(float32(real(z))))
		binary.NativeEndian.PutUint32(s[4:], math.Float32bits(float32(imag(z))))
	} else {
		binary.NativeEndian.PutUint64(s[:], math.Float64bits(real(z)))
		binary.NativeEndian.PutUint64(s[8:], math.Float64bits(imag(z)))
	}
	return s
}

// TypeOf is the register type of r.
func (k *Kernel) TypeOf(r Register) dtype.DType { return op.Register(k.Code[r].Type) }

// Reduces reports whether any output is a reduction.
func (k *Kernel) Reduces() bool {
	for _, out := range k.Outputs {
		if out.Reduce != nil {
			return true
		}
	}
	return false
}

// IndexValue gives the value of a register that is an index parameter.
func (k *Kernel) IndexValue(r Register) (value int64, ok bool) {
	if in := k.Code[r]; in.Kind == Param && in.Index {
		return k.Params[in.Slot].Int(), true
	}
	return 0, false
}

// ReadsInPlace reports whether an input is loaded at Position alone.
func (k *Kernel) ReadsInPlace(slot int) bool {
	for _, in := range k.Code {
		if in.Reads() && in.Slot == slot && k.Code[in.Args[0]].Kind != Position {
			return false
		}
	}
	return true
}
