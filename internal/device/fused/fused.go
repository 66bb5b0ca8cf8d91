// Package fused describes a fused kernel in a form that every back end can run: a straight-line
// program, evaluated once for each position of a grid, and what becomes of its values.
//
// Sizes, offsets and scalars are parameters, so kernels that differ only in those share their code.
package fused

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Kernel is a program over Rows × Columns positions.
//
// Each launch brings its own Params, with the same sizes as here. An offset stands here as its
// remainder by MostLanes, which code can rely on, or as Unaligned.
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
	// Width is a hint: the length of the last axis that the positions have.
	Width int
	// Extent bounds the magnitude of every index.
	Extent int
	// Lines are what a Transform runs along. They are zero in a kernel without one.
	Lines Lines
}

// MostLanes is the most neighbouring elements that a back end reads at once.
const MostLanes = 4

// Unaligned stands for an offset of which nothing is known.
const Unaligned = -1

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
	// Transform is the unnormalised Fourier transform of the Complex64 Args[0] along the kernel's Lines.
	// It is the inverse if Slot is 1. Only a back end whose traits say so has it.
	Transform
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

// Output writes a value to a buffer of element type Type. Registers that it has no use for are 0.
type Output struct {
	Value Register
	Type  dtype.DType
	Write Write
	// Length is the buffer's.
	Length int

	Reduce  *op.Op   // for Reduced
	Initial Register // for Reduced: the Param to start from
	Offset  Register // for Scattered
}

// Write says where an output's values go. Reduced, Scattered and a Transform do not mix in one kernel.
type Write uint8

// The ways to write.
const (
	Everywhere Write = iota // at each position
	Reduced                 // once for each row
	Scattered               // added to zeros, at an offset that is inside the buffer
	Halved                  // at the first Length/2+1 places of each of the Lines
)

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

// Writes reports whether any output is written in that way.
func (k *Kernel) Writes(w Write) bool {
	return slices.ContainsFunc(k.Outputs, func(out Output) bool { return out.Write == w })
}

// Flops is a rough price for one position.
func (k *Kernel) Flops() (flops int) {
	for _, in := range k.Code {
		switch {
		case in.Reads():
			flops++
		case in.Kind == Apply:
			flops += in.Op.Flops()
		case in.Kind == Transform:
			flops += 3 * bits.Len(uint(k.Lines.Length))
		}
	}
	return flops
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
