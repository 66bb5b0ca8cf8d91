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
	return create(host, d, shape, planner.Constant{Value: value}, nil)
}

// Positions is the Int64 array 0, 1, 2…, on the device or the host.
func Positions(host bool, shape []int) *Value {
	return create(host, dtype.Int64, shape, planner.Positions{}, nil)
}

// Apply applies an operation to operands of one shape.
func Apply(o *op.Op, result dtype.DType, operands ...*Value) *Value {
	return create(operands[0].host, result, operands[0].shape, planner.Apply{Op: o}, operands)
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
	if err := p.engine.setRecipe(private, duplicate{}, []*Value{v}); err != nil {
		panic(err)
	}
	p.identify(private)
	return private
}

// A duplicate is a reshape that no shortcut skips.
type duplicate struct{ planner.Reshape }

func derive(d dtype.DType, shape []int, r planner.Recipe, inputs ...*Value) *Value {
	return create(inputs[0].host, d, shape, r, inputs)
}

// create makes a pending value. It panics if an input or the device is unusable.
func create(host bool, d dtype.DType, shape []int, r planner.Recipe, inputs []*Value) *Value {
	p := currentPool()
	e := p.engine
	var err error
	e.mu.Lock() // with no defer, which would show in a small solver's time
	if e.main == nil && !host {
		_, err = e.mainDevice()
	}
	v := e.newValue()
	v.host, v.dtype, v.shape = host, d, shape
	if err == nil {
		err = e.setRecipe(v, r, inputs)
	}
	if err == nil {
		v.intermediate = p.adopt(v)
	}
	isDue := v.depth > maxDepth || p == e.unpooled && (isCall(r) || v.depth > maxUnpooledDepth)
	e.mu.Unlock()
	if err == nil && isDue {
		err = Compute(v)
	}
	if err != nil {
		panic(err)
	}
	return v
}

func isCall(r planner.Recipe) bool {
	_, is := r.(planner.Call)
	return is
}

// setRecipe leaves the caller's slice alone.
func (e *Engine) setRecipe(v *Value, r planner.Recipe, given []*Value) error {
	inputs := v.fewInputs[:0]
	for _, input := range given {
		if input.engine != e {
			input = e.foreign(input)
		}
		if input.err != nil {
			return input.err
		}
		if input.isAlias() && input.transparent() {
			input = input.inputs[0]
		}
		inputs = append(inputs, input)
	}
	if slices.Contains(v.shape, 0) {
		v.dropRecipe()
		return nil
	}
	if _, isApply := r.(planner.Apply); !isApply && len(inputs) > 0 {
		r, inputs = shortcut(v.shape, r, inputs)
	}
	var depth int32
	for _, input := range inputs {
		input.uses++
		depth = max(depth, input.depth+1)
	}
	v.recipe, v.inputs, v.depth = r, inputs, depth
	return nil
}
