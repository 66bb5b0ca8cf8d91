package nn

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// BatchNormLayer gives each channel zero mean and unit variance, and then scales and shifts it. In a step
// that trains it, it takes the batch's statistics and updates the running ones. Under TrainMode it takes the batch's
// and updates nothing. Elsewhere it takes the running ones.
type BatchNormLayer struct {
	Weight, Bias            *Param
	RunningMean, RunningVar *Param // buffers

	op            string
	call          *call
	input         batchNormInput
	channels      int
	eps, momentum float64
}

// BatchNorm1d returns batch normalisation for batch × channels, or batch × channels × length. It takes Eps (1e-5) and Momentum (0.1).
func BatchNorm1d(channels int, options ...Option) *BatchNormLayer {
	return newBatchNorm("BatchNorm1d", channels, options)
}

// BatchNorm2d is BatchNorm1d for batch × channels × height × width.
func BatchNorm2d(channels int, options ...Option) *BatchNormLayer {
	return newBatchNorm("BatchNorm2d", channels, options)
}

// BatchNorm3d is BatchNorm1d for batch × channels × depth × height × width.
func BatchNorm3d(channels int, options ...Option) *BatchNormLayer {
	return newBatchNorm("BatchNorm3d", channels, options)
}

type batchNormInput struct {
	space string // in words
	ranks []int
}

var batchNormInputs = map[string]batchNormInput{
	"BatchNorm1d": {"at most 1 spatial axis", []int{2, 3}},
	"BatchNorm2d": {"2 spatial axes", []int{4}},
	"BatchNorm3d": {"3 spatial axes", []int{5}},
}

func newBatchNorm(op string, channels int, options []Option) *BatchNormLayer {
	l := bareBatchNorm(op, channels, options)
	temporarily(func() {
		l.Weight, l.Bias = NewParam(tensor.Ones(channels)), NewParam(tensor.Zeros(channels))
		l.RunningMean, l.RunningVar = NewBuffer(tensor.Zeros(channels)), NewBuffer(tensor.Ones(channels))
	})
	return l
}

func bareBatchNorm(op string, channels int, options []Option) *BatchNormLayer {
	s := settingsFor(op, options, "Eps", "Momentum")
	checkPositive(op, "the number of channels", channels)
	l := &BatchNormLayer{
		op: op, call: s.call(channels), input: batchNormInputs[op], channels: channels,
		eps: s.numbers("Eps", 1e-5)[0], momentum: s.numbers("Momentum", 0.1)[0],
	}
	if l.momentum > 1 {
		panic(misuse(op, "Momentum is a share, and cannot be %v", l.momentum))
	}
	return l
}

// Forward normalises x.
func (l *BatchNormLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	checkMade(l.call, "BatchNormLayer", "BatchNorm2d")
	return tensor.Scope(func() *tensor.Tensor {
		x, weight := floats(l.op, x), l.Weight.shaped(l.op, "Weight", l.channels)
		shape := x.Shape()
		if !slices.Contains(l.input.ranks, len(shape)) || shape[1] != l.channels {
			panic(misuse(l.op, "the input must be batch × %d channels × %s, and is %s", l.channels, l.input.space, describe(x)))
		}
		space := len(shape) - 2
		centred, variance := l.centre(x, space)
		return biased(l.op, centred.Mul(along(weight.Div(variance.Add(l.eps).Sqrt()), space)), l.Bias, space)
	})
}

func (l *BatchNormLayer) centre(x *tensor.Tensor, space int) (centred, variance *tensor.Tensor) {
	runningMean, runningVar := l.RunningMean.shaped(l.op, "RunningMean", l.channels), l.RunningVar.shaped(l.op, "RunningVar", l.channels)
	trained := training(l.RunningMean)
	if !trained && !inMode(l.RunningMean) {
		return x.Sub(along(runningMean, space)), runningVar
	}
	count := float64(x.Size() / l.channels)
	if count < 2 {
		panic(misuse(l.op, "training needs more than one value in each channel, and the input is %s", describe(x)))
	}
	axes := []int{0, 2, 3, 4}[:1+space]
	mean := x.Mean(axes...)
	centred = x.Sub(along(mean, space))
	variance = centred.Mul(centred).Mean(axes...)
	if trained {
		l.RunningMean.Set(l.follow(runningMean, mean.Detach()))
		l.RunningVar.Set(l.follow(runningVar, variance.Detach().Mul(count/(count-1))))
	}
	return centred, variance
}

func (l *BatchNormLayer) follow(running, latest *tensor.Tensor) *tensor.Tensor {
	return running.Mul(1 - l.momentum).Add(latest.Mul(l.momentum))
}

// String gives the call that made the layer.
func (l *BatchNormLayer) String() string { return l.call.String() }

// GroupNormLayer gives each group of a sample's channels zero mean and unit variance, and then scales and shifts each channel.
type GroupNormLayer struct {
	Weight, Bias *Param

	call             *call
	groups, channels int
	eps              float64
}

// GroupNorm returns group normalisation for batch × channels × any further axes. It takes Eps (1e-5).
func GroupNorm(groups, channels int, options ...Option) *GroupNormLayer {
	l := bareGroupNorm(groups, channels, options)
	temporarily(func() { l.Weight, l.Bias = NewParam(tensor.Ones(channels)), NewParam(tensor.Zeros(channels)) })
	return l
}

func bareGroupNorm(groups, channels int, options []Option) *GroupNormLayer {
	s := settingsFor("GroupNorm", options, "Eps")
	if checkPositive(s.op, "the numbers of groups and channels", groups, channels); channels%groups != 0 {
		panic(misuse(s.op, "%d groups do not divide %d channels", groups, channels))
	}
	return &GroupNormLayer{call: s.call(groups, channels), groups: groups, channels: channels, eps: s.numbers("Eps", 1e-5)[0]}
}

// Forward normalises x.
func (l *GroupNormLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	const op = "GroupNorm"
	checkMade(l.call, "GroupNormLayer", op)
	return tensor.Scope(func() *tensor.Tensor {
		x, weight := floats(op, x), l.Weight.shaped(op, "Weight", l.channels)
		shape := x.Shape()
		if len(shape) < 2 || shape[1] != l.channels {
			panic(misuse(op, "the input must be batch × %d channels × any further axes, and is %s", l.channels, describe(x)))
		}
		normal := standardised(x, engine.Elements(shape[1:])/l.groups, l.eps)
		return biased(op, normal.Mul(along(weight, len(shape)-2)), l.Bias, len(shape)-2)
	})
}

// String gives the call that made the layer.
func (l *GroupNormLayer) String() string { return l.call.String() }
