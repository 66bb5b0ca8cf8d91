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
	p, v := begin(host, d, shape)
	if !v.isEmpty() {
		v.recipe = p.engine.recipes.constant(value)
	}
	return p.record(v)
}

// Positions is the Int64 array 0, 1, 2…, on the device or the host.
func Positions(host bool, shape []int) *Value {
	p, v := begin(host, dtype.Int64, shape)
	p.engine.setRecipe(v, planner.Positions{}, nil)
	return p.record(v)
}

// Apply applies an operation to operands of one shape.
func Apply(o *op.Op, result dtype.DType, operands ...*Value) *Value {
	p, v := begin(operands[0].host, result, operands[0].shape)
	p.engine.setRecipe(v, planner.Apply{Op: o}, operands)
	return p.record(v)
}

// Convert changes the element type.
func Convert(v *Value, d dtype.DType) *Value { return derive(d, v.shape, planner.Convert{}, v) }

// Reshape keeps the elements and their order.
func Reshape(v *Value, shape []int) *Value { return derive(v.dtype, shape, planner.Reshape{}, v) }

// View rearranges v, with one Axis for each of v's. It does not keep that list.
func View(v *Value, shape []int, axes []planner.Axis) *Value {
	p, view := begin(v.host, v.dtype, shape)
	p.engine.setRecipe(view, p.engine.recipes.view(axes), []*Value{v})
	return p.record(view)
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
	private := &Value{host: v.host, dtype: v.dtype, shape: v.shape, state: state{uses: 1}}
	p.engine.setRecipe(private, duplicate{}, []*Value{v})
	p.identify(private)
	p.engine.mu.Unlock()
	return private
}

// A duplicate is a reshape that no shortcut skips.
type duplicate struct{ planner.Reshape }

func derive(d dtype.DType, shape []int, r planner.Recipe, inputs ...*Value) *Value {
	p, v := begin(inputs[0].host, d, shape)
	p.engine.setRecipe(v, r, inputs)
	return p.record(v)
}

// begin locks the caller's engine and makes a value, for record. Nothing is deferred, since that would show
// in a small solver's time, so whatever fails in between must call refuse.
func begin(host bool, d dtype.DType, shape []int) (*Pool, *Value) {
	p := currentPool()
	e := p.engine
	e.mu.Lock()
	if e.main == nil && !host {
		if _, err := e.mainDevice(); err != nil {
			e.refuse(err)
		}
	}
	v := e.newValue()
	v.host, v.dtype, v.shape = host, d, shape
	return p, v
}

// refuse unlocks the engine and panics.
func (e *Engine) refuse(err error) {
	e.mu.Unlock()
	panic(err)
}

// record gives a new value to the pool, and unlocks the engine.
func (p *Pool) record(v *Value) *Value {
	e := p.engine
	v.intermediate = p.adopt(v)
	isDue := v.depth > maxDepth || p == e.unpooled && (isCall(v.recipe) || v.depth > maxUnpooledDepth)
	e.mu.Unlock()
	if isDue {
		if err := Compute(v); err != nil {
			panic(err)
		}
	}
	return v
}

func isCall(r planner.Recipe) bool {
	_, is := r.(planner.Call)
	return is
}

func (v *Value) isEmpty() bool { return slices.Contains(v.shape, 0) }

// setRecipe refuses an input that is unusable. It leaves the caller's slice alone.
func (e *Engine) setRecipe(v *Value, r planner.Recipe, given []*Value) {
	inputs := v.fewInputs[:]
	if len(given) > len(inputs) {
		inputs = make([]*Value, len(given))
	}
	inputs = inputs[:len(given)]
	v.recipe, v.inputs = r, inputs
	for i, input := range given {
		if input.engine != e || input.err != nil || input.isAlias() {
			input = e.readable(input)
		}
		inputs[i] = input
	}
	if v.isEmpty() {
		v.inputs = nil
		v.dropRecipe()
		return
	}
	if _, isApply := v.recipe.(planner.Apply); !isApply {
		v.recipe, v.inputs = shortcut(v.shape, v.recipe, v.inputs)
	}
	for _, input := range v.inputs {
		input.uses++
		v.depth = max(v.depth, input.depth+1)
	}
}

// readable gives the value that a recipe reads for an input.
func (e *Engine) readable(input *Value) *Value {
	input = e.own(input)
	if input.err != nil {
		e.refuse(input.err)
	}
	if input.isAlias() && input.transparent() {
		return input.inputs[0]
	}
	return input
}
