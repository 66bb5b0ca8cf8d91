package engine

import (
	"cmp"
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// Component is position i of v's last axis, which keeps the length 1. Where v is pending, the slice is taken of its
// inputs instead. So the coordinates of a grid that was stacked from formulas are those formulas again: a kernel
// neither computes all of them for each, nor has the grid stored because it reads that in several places.
func Component(v *Value, i int) *Value {
	part := components{}.of(v, len(v.shape)-1, i)
	return Reshape(part, part.shape) // a new value, which a tape can tell from the formula
}

type componentOf struct {
	v    *Value
	axis int
	i    int // or whole
}

const whole = -1

// components remembers what has been sliced, so that shared arithmetic stays shared.
type components map[componentOf]*Value

func (c components) of(v *Value, axis, i int) *Value {
	if v.shape[axis] == 1 {
		return cmp.Or(c.formula(v), v)
	}
	key := componentOf{v, axis, i}
	if c[key] == nil {
		c[key] = c.sliced(v, axis, i)
	}
	return c[key]
}

// formula copies arithmetic on broadcast arrays, and gives nil for any other value. The planner may store what two
// kernels share, such as a sampling and its gradient, and this would be far larger than all that it is made of.
func (c components) formula(v *Value) (copied *Value) {
	key := componentOf{v: v, i: whole}
	if known, met := c[key]; met {
		return known
	}
	defer func() { c[key] = copied }()
	recipe, inputs := v.pendingRecipe()
	defer Release(inputs...)
	switch recipe.(type) {
	case planner.Constant, planner.Positions:
		return v
	case planner.View:
		if inputs[0].Len() < v.Len() {
			return v
		}
	case planner.Apply, planner.Convert, planner.Reshape:
		operands := make([]*Value, len(inputs))
		for j, input := range inputs {
			if operands[j] = c.formula(input); operands[j] == nil {
				return nil
			}
		}
		return derive(v.dtype, v.shape, recipe, operands...)
	}
	return nil
}

func (c components) sliced(v *Value, axis, i int) *Value {
	recipe, inputs := v.pendingRecipe()
	defer Release(inputs...)
	shape := slices.Clone(v.shape)
	shape[axis] = 1
	switch r := recipe.(type) {
	case planner.Constant:
		return Constant(v.host, v.dtype, shape, r.Value)
	case planner.Convert:
		return Convert(c.of(inputs[0], axis, i), v.dtype)
	case planner.Reshape, alias:
		for same, length := range inputs[0].shape {
			if length == v.shape[axis] && Elements(inputs[0].shape[same:]) == Elements(v.shape[axis:]) {
				return Reshape(c.of(inputs[0], same, i), shape)
			}
		}
	case planner.Apply:
		operands := make([]*Value, len(inputs))
		for j, input := range inputs {
			operands[j] = c.of(input, axis, i)
		}
		if zero := slices.IndexFunc(operands, (*Value).isZero); r.Op == op.Merge && zero >= 0 {
			return operands[1-zero]
		}
		return Apply(r.Op, v.dtype, operands...)
	case planner.View:
		if part := c.through(r, inputs[0], axis, i, shape); part != nil {
			return part
		}
	}
	axes := make([]planner.Axis, len(shape))
	for j := range axes {
		axes[j] = planner.Axis{From: j, Step: 1}
	}
	axes[axis].Start = i
	return View(v, shape, axes)
}

// through slices a view along an axis that is one of its input's, and gives nil for any other.
func (c components) through(r planner.View, input *Value, axis, i int, shape []int) *Value {
	follows := func(a planner.Axis) bool { return a.From == axis }
	source := slices.IndexFunc(r.Axes, follows)
	if source < 0 || slices.ContainsFunc(r.Axes[source+1:], follows) || r.Axes[source].Edge > planner.Zero {
		return nil
	}
	at := r.Axes[source].Start + r.Axes[source].Step*i
	if at < 0 || at >= input.shape[source] {
		return Constant(input.host, input.dtype, shape, fused.Scalar{})
	}
	part, axes := c.of(input, source, at), slices.Clone(r.Axes)
	axes[source] = planner.Axis{From: axis, Step: 1}
	unchanged := slices.Equal(part.shape, shape)
	for j, a := range axes {
		unchanged = unchanged && a == planner.Axis{From: j, Step: 1}
	}
	if unchanged {
		return part
	}
	return View(part, shape, axes)
}

// pendingRecipe gives nothing for a value that is to be read from memory. The caller must Release the inputs.
func (v *Value) pendingRecipe() (planner.Recipe, []*Value) {
	e, v := v.locked()
	defer e.mu.Unlock()
	if v.recipe == nil || v.once || !v.transparent() {
		return nil, nil
	}
	for _, input := range v.inputs {
		input.uses++
	}
	return v.recipe, slices.Clone(v.inputs)
}

func (v *Value) isZero() bool {
	e, v := v.locked()
	defer e.mu.Unlock()
	constant, is := v.recipe.(planner.Constant)
	return is && constant.Value == fused.Scalar{}
}
