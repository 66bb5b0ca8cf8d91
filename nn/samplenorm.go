package nn

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// NormLayer is instance or layer normalisation. It gives the last axes of its input zero mean and unit
// variance, and then scales and shifts them. It keeps no statistics, so it is the same inside a step and outside.
type NormLayer struct {
	Weight, Bias *Param // or nil

	call  *call
	shape []int // of the parameters
	space int   // how many axes of the input follow those
	eps   float64
}

// InstanceNorm1d returns normalisation of each channel of each sample, for batch × channels × length, where
// the batch may be left out. It takes Eps (1e-5) and Affine (false).
func InstanceNorm1d(channels int, options ...Option) *NormLayer {
	return bareInstanceNorm("InstanceNorm1d", channels, options).withParams(false)
}

// InstanceNorm2d is InstanceNorm1d for batch × channels × height × width.
func InstanceNorm2d(channels int, options ...Option) *NormLayer {
	return bareInstanceNorm("InstanceNorm2d", channels, options).withParams(false)
}

// InstanceNorm3d is InstanceNorm1d for batch × channels × depth × height × width.
func InstanceNorm3d(channels int, options ...Option) *NormLayer {
	return bareInstanceNorm("InstanceNorm3d", channels, options).withParams(false)
}

var instanceNormAxes = map[string]int{"InstanceNorm1d": 1, "InstanceNorm2d": 2, "InstanceNorm3d": 3}

func bareInstanceNorm(op string, channels int, options []Option) *NormLayer {
	s := settingsFor(op, options, "Eps", "Affine")
	checkPositive(op, "the number of channels", channels)
	return &NormLayer{call: s.call(channels), shape: []int{channels}, space: instanceNormAxes[op], eps: s.numbers("Eps", 1e-5)[0]}
}

// LayerNorm returns normalisation over the last axes, whose shape is an int or an []int. Each element of that
// shape has its own weight and bias. It takes Eps (1e-5), Affine (true) and NoBias.
func LayerNorm(shape any, options ...Option) *NormLayer {
	return bareLayerNorm(shape, options).withParams(true)
}

func bareLayerNorm(shape any, options []Option) *NormLayer {
	s := settingsFor("LayerNorm", options, "Eps", "Affine", "NoBias")
	lengths, _ := shape.([]int)
	if length, is := shape.(int); is {
		lengths = []int{length}
	}
	if len(lengths) == 0 {
		panic(misuse(s.op, "the shape must be an int, or an []int that is not empty, and is the %T %v", shape, shape))
	}
	checkPositive(s.op, "the shape's lengths", lengths...)
	return &NormLayer{call: s.call(shape), shape: slices.Clone(lengths), eps: s.numbers("Eps", 1e-5)[0]}
}

func (l *NormLayer) withParams(affine bool) *NormLayer {
	if o, has := l.call.find("Affine"); has {
		affine = o.isOn()
	}
	if affine {
		temporarily(func() {
			l.Weight = NewParam(tensor.Ones(l.shape...))
			if !l.call.has("NoBias") {
				l.Bias = NewParam(tensor.Zeros(l.shape...))
			}
		})
	}
	return l
}

// Forward normalises x.
func (l *NormLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	checkMade(l.call, "NormLayer", "LayerNorm")
	op := l.call.op
	return tensor.Scope(func() *tensor.Tensor {
		x := floats(op, x)
		x = standardised(x, l.rowLength(x), l.eps)
		spread := slices.Concat(l.shape, ones(l.space))
		if l.Weight != nil {
			x = x.Mul(l.Weight.shaped(op, "Weight", l.shape...).Reshape(spread...))
		}
		if l.Bias != nil {
			x = x.Add(l.Bias.shaped(op, "Bias", l.shape...).Reshape(spread...))
		}
		return x
	})
}

// rowLength checks the input's shape, and gives the number of elements that share a mean.
func (l *NormLayer) rowLength(x *tensor.Tensor) int {
	op, shape := l.call.op, x.Shape()
	leading := len(shape) - l.space - len(l.shape)
	if l.space == 0 {
		if leading < 0 || !slices.Equal(shape[leading:], l.shape) {
			panic(misuse(op, "the input's shape must end in %v, and it is %s", l.shape, describe(x)))
		}
		return engine.Elements(l.shape)
	}
	if leading != 0 && leading != 1 || shape[leading] != l.shape[0] {
		panic(misuse(op, "the input must be batch × %d channels × %d spatial axes, and is %s", l.shape[0], l.space, describe(x)))
	}
	length := engine.Elements(shape[leading+1:])
	if length < 2 {
		panic(misuse(op, "it needs more than one value in each channel, and the input is %s", describe(x)))
	}
	return length
}

// standardised gives each run of a length zero mean and unit variance.
func standardised(x *tensor.Tensor, length int, eps float64) *tensor.Tensor {
	rows := x.Reshape(x.Size()/max(length, 1), length)
	centred := rows.Sub(rows.MeanKeep(1))
	return centred.Div(centred.Mul(centred).MeanKeep(1).Add(eps).Sqrt()).Reshape(x.Shape()...)
}

// String gives the call that made the layer.
func (l *NormLayer) String() string { return l.call.String() }
