package nn

import (
	"slices"
	"sync/atomic"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/tensor"
)

// The operations in this file are tape.Rules. All other layers are composed of tensor operations.

var tf32Setting engine.Local[atomic.Bool]

func tf32() *atomic.Bool {
	return tf32Setting.Get(func(copied, original *atomic.Bool) { copied.Store(original.Load()) })
}

// AllowTF32 lets later Float32 convolutions round their factors to 11 bits, which about doubles their
// speed on a GPU with tensor cores. It is off at the start.
func AllowTF32(allow bool) { tf32().Store(allow) }

// A convolution gives one of its three arrays from the other two. It is linear in each, so the gradient
// of either is the same convolution solved for that one, with the result's gradient in place of the result.
type convolution struct {
	device.Convolution
	shapes [3][]int // as the user sees them
}

func (c convolution) Redo(known []*engine.Value) *engine.Value {
	return tape.Record(c, engine.Call(c.Convolution, c.shapes[c.Unknown], known...), known...)
}

func (convolution) Reads(input int) (tape.Set, bool) { return tape.Input(1 - input), true }

func (c convolution) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	arrays := slices.Insert(slices.Clone(kept.Inputs), int(c.Unknown), g)
	if input >= int(c.Unknown) {
		input++
	}
	c.Unknown = device.Unknown(input)
	return c.Redo(slices.Delete(arrays, input, input+1))
}

// A rectifier has a slope from 0 to 1 below zero. Its gradient reads the result, which the next layer
// keeps anyway, so that can be written over the input.
type rectifier struct{ slope float64 }

func (r rectifier) Redo(inputs []*engine.Value) *engine.Value {
	x := inputs[0]
	below := engine.Constant(x.OnHost(), x.Type(), x.Shape(), fused.Inexact(complex(r.slope, 0), x.Type()))
	if r.slope != 0 {
		below = engine.Apply(op.Mul, x.Type(), x, below)
	}
	return tape.Record(r, engine.Apply(op.Maximum, x.Type(), x, below), x)
}

func (rectifier) Reads(int) (tape.Set, bool) { return tape.Result, true }

func (r rectifier) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	var below any = 0
	if r.slope != 0 {
		below = tensorOf(g).Mul(r.slope)
	}
	return cast.Value(tensor.Where(tensorOf(kept.Result).LessEqual(0), below, tensorOf(g)))
}
