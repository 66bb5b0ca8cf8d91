package engine

import "slices"

// shortcut gives an equal recipe that copies less, by reading the inputs of inputs that only rearrange.
// It leaves the caller's slice alone.
func shortcut(shape []int, r recipe, inputs []*Value) (recipe, []*Value) {
	if slices.ContainsFunc(inputs, (*Value).isAlias) {
		inputs = slices.Clone(inputs)
		for i, input := range inputs {
			if input.isAlias() {
				inputs[i] = input.inputs[0]
			}
		}
	}
	switch r := r.(type) {
	case view:
		if source := inputs[0].transposeOf(); source != nil && r.transposes(inputs[0].shape, shape) {
			return reshape{}, []*Value{source}
		}
	case gathered:
		return r, []*Value{inputs[0].unreshaped(), inputs[1]}
	case product:
		var a, b *Value
		a, r.TransposeA = inputs[0].matrices(r.M, r.K)
		b, r.TransposeB = inputs[1].matrices(r.K, r.N)
		return r, []*Value{a, b}
	case library:
		sources := make([]*Value, len(inputs))
		for i, input := range inputs {
			sources[i] = input.unreshaped()
		}
		return r, sources
	}
	return r, inputs
}

// unreshaped is a value with the same elements in the same order. One that is held is stored anyway.
func (v *Value) unreshaped() *Value {
	for {
		if _, reshapes := v.recipe.(reshape); !reshapes || v.holds > 0 {
			return v
		}
		v = v.inputs[0]
	}
}

// transposeOf is the value whose matrices v has transposed, or nil. Unlike a product, it looks through
// what is held, as every gradient is during a backward pass.
func (v *Value) transposeOf() *Value {
	matrix := v.shape[max(len(v.shape)-2, 0):]
	for v.recipe == (reshape{}) {
		v = v.inputs[0]
	}
	if r, isView := v.recipe.(view); isView && r.transposes(v.inputs[0].shape, v.shape) && slices.Equal(v.shape[len(v.shape)-2:], matrix) {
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
	mu.Lock()
	defer mu.Unlock()
	return v.unreshaped().transposed()
}

func (v *Value) transposed() bool {
	r, isView := v.recipe.(view)
	return isView && v.holds == 0 && r.transposes(v.inputs[0].shape, v.shape)
}

// transposes reports whether a view between two shapes swaps the last two axes, and does nothing else.
func (r view) transposes(from, to []int) bool {
	rank := len(from)
	if rank < 2 || len(to) != rank {
		return false
	}
	for i, axis := range r.axes {
		j := i
		if i >= rank-2 {
			j = 2*rank - 3 - i
		}
		if axis != (Axis{From: j, Step: 1}) || to[j] != from[i] {
			return false
		}
	}
	return true
}
