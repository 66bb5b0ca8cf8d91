package engine

import "gokernel/internal/dtype"

const (
	// maxDepth bounds the pending graph of code that never flushes.
	maxDepth = 256
	// maxUnpooledDepth is for goroutines with no pool. Any of their temporaries may still be in use,
	// so a flush must keep all that it stores, and only a collection between flushes can free those.
	maxUnpooledDepth = 16
)

func derive(d dtype.DType, shape []int, r recipe, inputs ...*Value) *Value {
	return create(&Value{host: inputs[0].host, dtype: d, shape: shape}, r, inputs...)
}

// create completes a new pending value. It panics if an input or the device is unusable.
func create(v *Value, r recipe, inputs ...*Value) *Value {
	mu.Lock()
	defer mu.Unlock()
	if _, err := deviceFor(v.host); err != nil {
		panic(err)
	}
	v.setRecipe(r, inputs)
	pooled := adopt(v)
	_, isLibrary := r.(library)
	if v.depth > maxDepth || !pooled && (isLibrary || v.depth > maxUnpooledDepth) {
		if err := flush(v); err != nil {
			panic(err)
		}
	}
	return v
}

// privateCopy returns a copy of v that no pool knows, for a step that overwrites its input.
// It costs nothing if v is pending, since the two fuse. The caller must Release it.
func privateCopy(v *Value) *Value {
	mu.Lock()
	defer mu.Unlock()
	private := &Value{host: v.host, dtype: v.dtype, shape: v.shape, state: state{uses: 1}}
	private.setRecipe(duplicate{}, []*Value{v})
	identify(private, currentPool())
	return private
}

func (v *Value) setRecipe(r recipe, inputs []*Value) {
	for _, input := range inputs {
		if input.remember(); input.err != nil {
			panic(input.err)
		}
	}
	if v.Len() == 0 {
		return
	}
	v.recipe, v.inputs = shortcut(v.shape, r, inputs)
	for _, input := range v.inputs {
		input.uses++
		v.depth = max(v.depth, input.depth+1)
	}
}
