package nn

import (
	"slices"
	"sync"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// mu guards every parameter's tensor and every optimiser's state, and the steps that are under way.
var mu sync.Mutex

// Param is the place where a model keeps a tensor that changes. It is always handled by pointer.
type Param struct {
	_      [0]sync.Mutex  // has go vet report a copy, which in a compiled program would not hold its tensor
	value  *tensor.Tensor // held
	buffer bool
}

// NewParam returns a parameter that optimisers train, starting from t, which must be float or complex.
func NewParam(t *tensor.Tensor) *Param {
	if given("NewParam", t); t.DType() < tensor.Float32 {
		panic(misuse("NewParam", "%s has no gradient; convert it with To first, or use NewBuffer", describe(t)))
	}
	return newParam(t, false)
}

// NewBuffer returns a parameter that optimisers leave alone, such as a running mean. It is saved with its model.
func NewBuffer(t *tensor.Tensor) *Param {
	given("NewBuffer", t)
	return newParam(t, true)
}

func newParam(t *tensor.Tensor, buffer bool) *Param {
	engine.Tag(memory.Parameter, cast.Value(t))
	check(engine.Replace(nil, cast.Values(t)))
	return &Param{value: t, buffer: buffer}
}

// Value returns the parameter's tensor. Later steps do not change that tensor: they give the parameter another.
func (p *Param) Value() *tensor.Tensor {
	mu.Lock()
	defer mu.Unlock()
	t := p.read()
	if t != p.value || len(steps) == 0 {
		return t
	}
	return followed(p, t)
}

func (p *Param) read() *tensor.Tensor {
	t := p.stored("Param.Value")
	if s := currentStep(); s != nil {
		t = s.read(p)
	}
	return tensor.Scope(func() *tensor.Tensor { return t }) // which makes it the caller's too
}

// shaped is Value for a field of a layer, which may have been given another parameter to tie weights.
func (p *Param) shaped(op, field string, shape ...int) *tensor.Tensor {
	t := p.Value()
	if !slices.Equal(t.Shape(), shape) {
		panic(misuse(op, "the layer's %s must have the shape %v, and is %s", field, shape, describe(t)))
	}
	return t
}

// Set gives the parameter the elements of t, which must have its shape and is converted to its type, though never from complex to real.
// Inside a step that is part of the step, and is undone if the step fails. The gradient passes through to what t was made from.
func (p *Param) Set(t *tensor.Tensor) {
	const op = "Param.Set"
	if old := p.current(op); !fits(old, given(op, t), t.DType()) {
		panic(misuse(op, "the parameter is %s, and cannot become %s", describe(old), describe(t)))
	}
	check(assign(op, []named{{Param: p}}, func(_ int, old *tensor.Tensor) *tensor.Tensor { return like(old, t) }))
}

// String gives the type and the shape.
func (p *Param) String() string {
	mu.Lock()
	defer mu.Unlock()
	if p == nil || p.value == nil {
		return "Param()"
	}
	return "Param(" + describe(p.value) + ")"
}

// current is the tensor outside any step. Another goroutine may release it, so it is good only for its shape and type.
func (p *Param) current(op string) *tensor.Tensor {
	mu.Lock()
	defer mu.Unlock()
	return p.stored(op)
}

func (p *Param) stored(op string) *tensor.Tensor {
	if p == nil || p.value == nil {
		panic(misuse(op, "the parameter is empty; make it with NewParam"))
	}
	return p.value
}

// fits reports whether an array can take a parameter's place.
func fits(old *tensor.Tensor, shape []int, d tensor.DType) bool {
	return slices.Equal(shape, old.Shape()) && (old.DType().IsComplex() || !d.IsComplex())
}

// like brings t to the type and the device of a model tensor.
func like(model, t *tensor.Tensor) *tensor.Tensor { return beside(model, t.To(model.DType())) }

// beside brings t to the device of a model tensor.
func beside(model, t *tensor.Tensor) *tensor.Tensor {
	if cast.Value(model).OnHost() {
		return t.CPU()
	}
	return t.GPU()
}

// assign gives parameters new tensors, all or none.
func assign(op string, params []named, next func(i int, old *tensor.Tensor) *tensor.Tensor) error {
	mu.Lock()
	defer mu.Unlock()
	var c change
	defer c.discard()
	c.assign(op, params, next)
	return c.commit()
}

// assign adds parameters to the change or, inside a step, to that.
func (c *change) assign(op string, params []named, next func(i int, old *tensor.Tensor) *tensor.Tensor) {
	s := currentStep()
	for i, p := range params {
		temporarily(func() {
			if s != nil {
				s.stage(op, p.Param, next(i, s.read(p.Param)))
			} else {
				c.set(&p.value, next(i, p.value), memory.Parameter)
			}
		})
	}
}
