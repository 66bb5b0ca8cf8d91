package nn

import (
	"math"
	"slices"

	"gokernel/tensor"
)

// LinearLayer is x Wᵀ + b, over the last axis of x.
type LinearLayer struct {
	Weight *Param // out × in
	Bias   *Param // out, or nil

	call    *call
	in, out int
}

// Linear returns a fully connected layer. It takes NoBias.
func Linear(in, out int, options ...Option) *LinearLayer {
	l := bareLinear(in, out, options)
	l.Weight, l.Bias = initial(l.call.settings, []int{out, in}, out)
	return l
}

// bareLinear makes the layer without its parameters, as the other bare functions do.
func bareLinear(in, out int, options []Option) *LinearLayer {
	s := settingsFor("Linear", options, "NoBias")
	checkPositive(s.op, "the numbers of features", in, out)
	return &LinearLayer{call: s.call(in, out), in: in, out: out}
}

// initial draws a weight and a bias uniformly, within one over the root of the number of elements in a row of the weight.
func initial(s settings, shape []int, biases int) (weight, bias *Param) {
	fan := 1.0
	for _, length := range shape[1:] {
		fan *= float64(length)
	}
	draw := func(shape ...int) *Param {
		var p *Param
		temporarily(func() { p = NewParam(tensor.Rand(shape...).Sub(0.5).Mul(2 / math.Sqrt(fan))) })
		return p
	}
	if weight = draw(shape...); !s.has("NoBias") {
		bias = draw(biases)
	}
	return weight, bias
}

// Forward applies the layer to the last axis of x.
func (l *LinearLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	const op = "Linear"
	checkMade(l.call, "LinearLayer", op)
	if shape := given(op, x); len(shape) == 0 || shape[len(shape)-1] != l.in {
		panic(misuse(op, "the input's last axis must have %d features, and it is %s", l.in, describe(x)))
	}
	return tensor.Scope(func() *tensor.Tensor {
		return biased(op, x.MatMul(l.Weight.shaped(op, "Weight", l.out, l.in).Permute(1, 0)), l.Bias, 0)
	})
}

// biased adds a bias, which may be nil, along the axis of x that has some others after it.
func biased(op string, x *tensor.Tensor, bias *Param, after int) *tensor.Tensor {
	if bias == nil {
		return x
	}
	shape := x.Shape()
	return x.Add(along(bias.shaped(op, "Bias", shape[len(shape)-1-after]), after))
}

// along makes a vector broadcast over some axes after its own.
func along(vector *tensor.Tensor, after int) *tensor.Tensor {
	return vector.Reshape(append([]int{vector.Size()}, ones(after)...)...)
}

func ones(n int) []int { return slices.Repeat([]int{1}, n) }

// String gives the call that made the layer.
func (l *LinearLayer) String() string { return l.call.String() }
