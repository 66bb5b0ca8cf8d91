package nn

import (
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// Layer is a function of a tensor, perhaps with parameters.
type Layer interface {
	Forward(x *tensor.Tensor) *tensor.Tensor
}

// Func makes a Layer of a function. Parameters that only the function refers to are not part of any model.
type Func func(x *tensor.Tensor) *tensor.Tensor

// Forward calls f.
func (f Func) Forward(x *tensor.Tensor) *tensor.Tensor { return f(x) }

// Sequence is layers that are applied one after another. It can be indexed and sliced.
type Sequence []Layer

// Sequential returns a Sequence of the layers.
func Sequential(layers ...Layer) Sequence {
	if i := slices.Index(layers, nil); i >= 0 {
		panic(misuse("Sequential", "layer %d is nil", i))
	}
	return slices.Clone(layers)
}

// Forward applies each layer to the result of the one before.
func (s Sequence) Forward(x *tensor.Tensor) *tensor.Tensor {
	given("Sequential", x)
	return tensor.Scope(func() *tensor.Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		mark := pool.Mark()
		for i, layer := range s {
			if x = layer.Forward(x); x == nil {
				panic(misuse("Sequential", "layer %d, of type %T, returned nil", i, layer))
			}
			pool.Drain(mark, cast.Value(x))
		}
		return x
	})
}

// String lists the layers, one a line.
func (s Sequence) String() string {
	text := "Sequential("
	for i, layer := range s {
		name := fmt.Sprintf("%T", layer)
		if described, ok := layer.(fmt.Stringer); ok {
			name = described.String()
		}
		text += fmt.Sprintf("\n  %d: %s", i, strings.ReplaceAll(name, "\n", "\n  "))
	}
	return text + "\n)"
}

// A fixed layer has no parameters.
type fixed struct {
	call  *call
	apply func(x *tensor.Tensor) *tensor.Tensor
}

func newFixed(s settings, apply Func, args ...any) Layer { return &fixed{s.call(args...), apply} }

func (f *fixed) Forward(x *tensor.Tensor) *tensor.Tensor {
	given(f.call.op, x)
	return tensor.Scope(func() *tensor.Tensor { return f.apply(x) })
}

func (f *fixed) String() string { return f.call.String() }

// Flatten returns the layer that joins all axes but the first.
func Flatten() Layer {
	return newFixed(settings{op: "Flatten"}, func(x *tensor.Tensor) *tensor.Tensor {
		shape := x.Shape()
		if len(shape) < 2 {
			panic(misuse("Flatten", "the input must have a batch axis and another, and is %s", describe(x)))
		}
		return x.Reshape(shape[0], engine.Elements(shape[1:]))
	})
}
