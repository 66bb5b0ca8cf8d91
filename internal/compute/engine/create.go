package engine

import (
	"fmt"
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

const (
	// maxDepth bounds the pending graph of code that never flushes.
	maxDepth = 256
	// maxUnpooledDepth is for goroutines with no pool. Any of their temporaries may still be in use,
	// so a flush must keep all that it stores, and only a collection between flushes can free those.
	maxUnpooledDepth = 16
)

// Constant is an array with one value everywhere, on the device or the host.
func Constant(host bool, d dtype.DType, shape []int, value fused.Scalar) *Value {
	return create(&Value{host: host, dtype: d, shape: shape}, planner.Constant{Value: value})
}

// Positions is the Int64 array 0, 1, 2…, on the device or the host.
func Positions(host bool, shape []int) *Value {
	return create(&Value{host: host, dtype: dtype.Int64, shape: shape}, planner.Positions{})
}

// Apply applies an operation to operands of one shape.
func Apply(o *op.Op, result dtype.DType, operands ...*Value) *Value {
	return derive(result, operands[0].shape, planner.Apply{Op: o}, operands...)
}

// Convert changes the element type.
func Convert(v *Value, d dtype.DType) *Value { return derive(d, v.shape, planner.Convert{}, v) }

// Reshape keeps the elements and their order.
func Reshape(v *Value, shape []int) *Value { return derive(v.dtype, shape, planner.Reshape{}, v) }

// View rearranges v, with one Axis for each of v's.
func View(v *Value, shape []int, axes []planner.Axis) *Value {
	return derive(v.dtype, shape, planner.View{Axes: axes}, v)
}

// Gather reads v at Int64 offsets in row-major order. An offset outside v reads its nearest end.
func Gather(v, offsets *Value) *Value {
	return derive(v.dtype, offsets.shape, planner.Gather{}, v, offsets)
}

// Scatter adds v's elements to zeros of a register type, at such offsets.
func Scatter(v, offsets *Value, sum dtype.DType, shape []int) *Value {
	return derive(sum, shape, planner.Scatter{}, v, offsets)
}

// Reduce gives one element of the result for each run.
func Reduce(v *Value, r planner.Reduction, result dtype.DType, shape []int) *Value {
	return derive(result, shape, r, v)
}

// Call is the result of a step that is not fused, in any shape with as many elements as the spec says.
func Call(spec device.Call, shape []int, inputs ...*Value) *Value {
	d, plain := spec.Result()
	if Elements(plain) != Elements(shape) {
		panic(fmt.Sprintf("engine: the result of %v cannot have the shape %v", spec, shape))
	}
	if fft, ok := spec.(device.FFT); ok && fft.Transform == device.ComplexToReal { // which overwrites its input
		inputs = []*Value{Watch(inputs[0])}
		defer Release(inputs[0])
	}
	return derive(d, shape, planner.Call{Spec: spec}, inputs...)
}

// Watch returns a pending copy of v that no pool knows, until the caller's Release. It keeps v alive without
// having anything computed, and a failure to compute it does not harm v. It costs nothing if v is pending, since the two fuse.
func Watch(v *Value) *Value {
	p := currentPool()
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	private := &Value{host: v.host, dtype: v.dtype, shape: v.shape, state: state{uses: 1}}
	p.engine.setRecipe(private, duplicate{}, []*Value{v})
	p.identify(private)
	return private
}

// A duplicate is a reshape that no shortcut skips.
type duplicate struct{ planner.Reshape }

func derive(d dtype.DType, shape []int, r planner.Recipe, inputs ...*Value) *Value {
	return create(&Value{host: inputs[0].host, dtype: d, shape: shape}, r, inputs...)
}

// create completes a new pending value. It panics if an input or the device is unusable.
func create(v *Value, r planner.Recipe, inputs ...*Value) *Value {
	p := currentPool()
	if p.record(v, r, inputs) {
		if err := Compute(v); err != nil {
			panic(err)
		}
	}
	return v
}

// record reports whether the value should be computed at once.
func (p *Pool) record(v *Value, r planner.Recipe, inputs []*Value) bool {
	e := p.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if !v.host {
		if _, err := e.mainDevice(); err != nil {
			panic(err)
		}
	}
	e.setRecipe(v, r, inputs)
	p.adopt(v)
	_, isCall := r.(planner.Call)
	return v.depth > maxDepth || p == e.unpooled && (isCall || v.depth > maxUnpooledDepth)
}

// setRecipe leaves the caller's slice alone.
func (e *Engine) setRecipe(v *Value, r planner.Recipe, given []*Value) {
	inputs := given
	for i, input := range given {
		own := e.own(input)
		if own.err != nil {
			panic(own.err)
		}
		if own.isAlias() && own.transparent() {
			own = own.inputs[0]
		}
		if own != input {
			if &inputs[0] == &given[0] {
				inputs = slices.Clone(inputs)
			}
			inputs[i] = own
		}
	}
	if v.Len() == 0 {
		return
	}
	v.recipe, inputs = shortcut(v.shape, r, inputs)
	v.inputs = append(v.fewInputs[:0], inputs...)
	for _, input := range v.inputs {
		input.uses++
		v.depth = max(v.depth, input.depth+1)
	}
}
