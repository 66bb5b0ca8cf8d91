package engine

import (
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
)

// shortcut gives an equal recipe that copies less, by reading the inputs of inputs that only rearrange.
// It leaves the caller's slice alone.
func shortcut(shape []int, r planner.Recipe, inputs []*Value) (planner.Recipe, []*Value) {
	switch r := r.(type) {
	case planner.View:
		if !transposes(r, inputs[0].shape, shape) {
			break
		}
		if source := inputs[0].transposeOf(); source != nil {
			return planner.Reshape{}, []*Value{source}
		}
	case planner.Gather:
		return r, []*Value{inputs[0].unreshaped(), inputs[1]}
	case planner.Call:
		sources := make([]*Value, len(inputs))
		if product, ok := r.Spec.(device.MatMul); ok {
			sources[0], product.TransposeA = inputs[0].matrices(product.M, product.K)
			sources[1], product.TransposeB = inputs[1].matrices(product.K, product.N)
			return planner.Call{Spec: product}, sources
		}
		for i, input := range inputs {
			sources[i] = input.unreshaped()
		}
		return r, sources
	}
	return r, inputs
}

// transparent reports whether a new value may read v's inputs in place of v. A flush that has claimed v may be writing over them.
func (v *Value) transparent() bool { return v.claim == nil }

func (v *Value) isReshape() bool {
	_, reshapes := v.recipe.(planner.Reshape)
	return reshapes && v.transparent()
}

// unreshaped is a value with the same elements in the same order. One that is held is stored anyway.
func (v *Value) unreshaped() *Value {
	for v.isReshape() && v.holds <= 0 {
		v = v.inputs[0]
	}
	return v
}

// transposeOf is the value whose matrices v has transposed, or nil. Unlike a product, it looks through
// what is held, as every gradient is during a backward pass.
func (v *Value) transposeOf() *Value {
	matrix := v.shape[max(len(v.shape)-2, 0):]
	for v.isReshape() {
		v = v.inputs[0]
	}
	if r, isView := v.recipe.(planner.View); isView && v.transparent() && transposes(r, v.inputs[0].shape, v.shape) && slices.Equal(v.shape[len(v.shape)-2:], matrix) {
		return v.inputs[0]
	}
	return nil
}

// matrices finds where the rows×columns matrices of v can be read from, as they are or transposed.
func (v *Value) matrices(rows, columns int) (source *Value, transposed bool) {
	for v = v.unreshaped(); v.transposed() && slices.Equal(v.shape[len(v.shape)-2:], []int{rows, columns}); v = v.inputs[0].unreshaped() {
		rows, columns, transposed = columns, rows, !transposed
	}
	return v, transposed
}

// Transposed reports whether a product would read v as the transpose of another value.
func (v *Value) Transposed() bool {
	e, v := v.locked()
	defer e.mu.Unlock()
	return v.unreshaped().transposed()
}

func (v *Value) transposed() bool {
	r, isView := v.recipe.(planner.View)
	return isView && v.holds == 0 && v.transparent() && transposes(r, v.inputs[0].shape, v.shape)
}

// transposes reports whether a view between two shapes swaps the last two axes, and does nothing else.
func transposes(r planner.View, from, to []int) bool {
	rank := len(from)
	if rank < 2 || len(to) != rank {
		return false
	}
	for i, axis := range r.Axes {
		j := i
		if i >= rank-2 {
			j = 2*rank - 3 - i
		}
		if axis != (planner.Axis{From: j, Step: 1}) || to[j] != from[i] {
			return false
		}
	}
	return true
}
