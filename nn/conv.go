package nn

import (
	"slices"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
	"gokernel/tensor"
)

// ConvLayer is a convolution or a transposed one. As in PyTorch, the kernel is not flipped.
type ConvLayer struct {
	Weight *Param // out × in/groups × kernel; if transposed, in × out/groups × kernel
	Bias   *Param // out, or nil

	op                        string
	call                      *call
	transposed                bool
	groups                    int
	stride, padding, dilation []int
	outputPadding, filter     []int
}

// Conv2d returns a convolution of batch × in × height × width, where the batch may be left out. The
// kernel's size is an int or an []int. It takes Stride, Padding, Dilation, Groups and NoBias.
func Conv2d(in, out int, kernel any, options ...Option) *ConvLayer {
	return newConv("Conv2d", in, out, kernel, options)
}

// Conv3d is Conv2d for batch × in × depth × height × width.
func Conv3d(in, out int, kernel any, options ...Option) *ConvLayer {
	return newConv("Conv3d", in, out, kernel, options)
}

// ConvTranspose2d returns the adjoint of a Conv2d from out to in channels, plus a bias. It also takes OutputPadding.
func ConvTranspose2d(in, out int, kernel any, options ...Option) *ConvLayer {
	return newConv("ConvTranspose2d", in, out, kernel, options)
}

// ConvTranspose3d is ConvTranspose2d for three spatial axes.
func ConvTranspose3d(in, out int, kernel any, options ...Option) *ConvLayer {
	return newConv("ConvTranspose3d", in, out, kernel, options)
}

var convKinds = map[string]struct {
	axes       int
	transposed bool
}{"Conv2d": {2, false}, "Conv3d": {3, false}, "ConvTranspose2d": {2, true}, "ConvTranspose3d": {3, true}}

func newConv(op string, in, out int, kernel any, options []Option) *ConvLayer {
	l := bareConv(op, in, out, kernel, options)
	l.Weight, l.Bias = initial(l.call.settings, l.filter, out)
	return l
}

func bareConv(op string, in, out int, kernel any, options []Option) *ConvLayer {
	axes, transposed := convKinds[op].axes, convKinds[op].transposed
	allowed := []string{"Stride", "Padding", "Dilation", "Groups", "NoBias"}
	if transposed {
		allowed = append(allowed, "OutputPadding")
	}
	s := settingsFor(op, options, allowed...)
	checkPositive(op, "the numbers of channels", in, out)
	l := &ConvLayer{
		op: op, call: s.call(in, out, kernel), transposed: transposed, groups: s.lengths("Groups", 1, 1, 1)[0],
		stride: s.lengths("Stride", axes, 1, 1), padding: s.lengths("Padding", axes, 0, 0),
		dilation: s.lengths("Dilation", axes, 1, 1), outputPadding: s.lengths("OutputPadding", axes, 0, 0),
	}
	if in%l.groups != 0 || out%l.groups != 0 {
		panic(misuse(op, "%d groups do not divide both %d and %d channels", l.groups, in, out))
	}
	if !slices.EqualFunc(l.outputPadding, l.stride, func(padding, stride int) bool { return padding < stride }) {
		panic(misuse(op, "OutputPadding %v must be less than Stride %v", l.outputPadding, l.stride))
	}
	channels := []int{out, in / l.groups}
	if transposed {
		channels = []int{in, out / l.groups}
	}
	l.filter = append(channels, s.kernel(kernel, axes)...)
	return l
}

// Forward convolves x.
func (l *ConvLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	checkMade(l.call, "ConvLayer", "Conv2d")
	checkReal(l.op, x)
	return tensor.Scope(func() *tensor.Tensor {
		weight := floats(l.op, l.Weight.shaped(l.op, "Weight", l.filter...))
		if cast.Value(x).OnHost() != cast.Value(weight).OnHost() {
			panic(misuse(l.op, "of the input and the weight, one is a host copy; bring it back with GPU()"))
		}
		c := l.plan(x, weight)
		a, b := x.To(tensor.DType(c.Type)), weight.To(tensor.DType(c.Type))
		if l.transposed {
			a, b = b, a
		}
		return biased(l.op, tensorOf(c.Redo(cast.Values(a, b))), l.Bias, len(l.stride))
	})
}

// plan checks the input's shape, and describes the convolution.
func (l *ConvLayer) plan(x, weight *tensor.Tensor) convolution {
	shape, filter, axes := x.Shape(), l.filter, len(l.stride)
	in, out := filter[1]*l.groups, filter[0]
	if l.transposed {
		in, out = out, in
	}
	leading := len(shape) - axes - 1
	if leading != 0 && leading != 1 || shape[leading] != in {
		panic(misuse(l.op, "the input must be batch × %d channels × %d spatial axes, and is %s", in, axes, describe(x)))
	}
	size, result := shape[leading+1:], slices.Concat(shape[:leading], []int{out})
	for i, length := range size {
		reach := l.dilation[i]*(filter[2+i]-1) + 1 - 2*l.padding[i]
		next := (length - reach + l.stride[i]) / l.stride[i]
		if l.transposed {
			next = (length-1)*l.stride[i] + reach + l.outputPadding[i]
		}
		if result = append(result, next); length == 0 || next <= 0 {
			panic(misuse(l.op, "%s is too small for %s", describe(x), l.call))
		}
	}
	if engine.TooLarge(result) {
		panic(misuse(l.op, "the result of %s, of shape %v, is too large for any memory", l.call, result))
	}
	c := convolution{shapes: [3][]int{shape, filter, result}, Convolution: device.Convolution{
		Unknown: device.ConvOutput, Type: dtype.Promote(cast.Value(x).Type(), cast.Value(weight).Type()), TF32: tf32().Load(),
		Batch: x.Size() / in / extent(size, 1).Volume(), In: filter[1] * l.groups, Out: filter[0], Groups: l.groups,
		Size: extent(size, 1), Kernel: extent(filter[2:], 1),
		Stride: extent(l.stride, 1), Padding: extent(l.padding, 0), Dilation: extent(l.dilation, 1),
	}}
	if l.transposed {
		c.Unknown, c.Size, c.shapes = device.ConvInput, extent(result[leading+1:], 1), [3][]int{result, filter, shape}
	}
	return c
}

// extent gives two axes a depth.
func extent(lengths []int, depth int) device.Extent {
	return device.Extent(append([]int{depth}, lengths...)[len(lengths)-2:])
}

// String gives the call that made the layer.
func (l *ConvLayer) String() string { return l.call.String() }
