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

	geometry
}

// A geometry is all of a convolution but its arrays.
type geometry struct {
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
	s := settingsFor(op, options, append(convOptions(transposed), "NoBias")...)
	checkPositive(op, "the numbers of channels", in, out)
	l := &ConvLayer{geometry: newGeometry(s, axes, transposed)}
	l.call = s.call(in, out, kernel)
	if in%l.groups != 0 || out%l.groups != 0 {
		panic(misuse(op, "%d groups do not divide both %d and %d channels", l.groups, in, out))
	}
	channels := []int{out, in / l.groups}
	if transposed {
		channels = []int{in, out / l.groups}
	}
	l.filter = append(channels, s.kernel(kernel, axes)...)
	return l
}

func convOptions(transposed bool) []string {
	if transposed {
		return []string{"Stride", "Padding", "Dilation", "Groups", "OutputPadding"}
	}
	return []string{"Stride", "Padding", "Dilation", "Groups"}
}

// newGeometry leaves the call and the filter to its caller.
func newGeometry(s settings, axes int, transposed bool) geometry {
	g := geometry{
		op: s.op, transposed: transposed, groups: s.lengths("Groups", 1, 1, 1)[0],
		stride: s.lengths("Stride", axes, 1, 1), padding: s.lengths("Padding", axes, 0, 0),
		dilation: s.lengths("Dilation", axes, 1, 1), outputPadding: s.lengths("OutputPadding", axes, 0, 0),
	}
	if !slices.EqualFunc(g.outputPadding, g.stride, func(padding, stride int) bool { return padding < stride }) {
		panic(misuse(s.op, "OutputPadding %v must be less than Stride %v", g.outputPadding, g.stride))
	}
	return g
}

// Forward convolves x.
func (l *ConvLayer) Forward(x *tensor.Tensor) *tensor.Tensor {
	checkMade(l.call, "ConvLayer", "Conv2d")
	checkReal(l.op, x)
	return tensor.Scope(func() *tensor.Tensor {
		return biased(l.op, l.apply(x, l.Weight.shaped(l.op, "Weight", l.filter...)), l.Bias, len(l.stride))
	})
}

// apply convolves real numbers.
func (g *geometry) apply(x, weight *tensor.Tensor) *tensor.Tensor {
	weight = floats(g.op, weight)
	if cast.Value(x).OnHost() != cast.Value(weight).OnHost() {
		panic(misuse(g.op, "of the input and the weight, one is a host copy; bring it back with GPU()"))
	}
	c := g.plan(x, weight)
	a, b := x.To(tensor.DType(c.Type)), weight.To(tensor.DType(c.Type))
	if g.transposed {
		a, b = b, a
	}
	return tensorOf(c.Redo(cast.Values(a, b)))
}

// plan checks the input's shape, and describes the convolution.
func (g *geometry) plan(x, weight *tensor.Tensor) convolution {
	shape, filter, axes := x.Shape(), g.filter, len(g.stride)
	in, out := filter[1]*g.groups, filter[0]
	if g.transposed {
		in, out = out, in
	}
	leading := len(shape) - axes - 1
	if leading != 0 && leading != 1 || shape[leading] != in {
		panic(misuse(g.op, "the input must be batch × %d channels × %d spatial axes, and is %s", in, axes, describe(x)))
	}
	size, result := shape[leading+1:], slices.Concat(shape[:leading], []int{out})
	for i, length := range size {
		reach := g.dilation[i]*(filter[2+i]-1) + 1 - 2*g.padding[i]
		next := (length - reach + g.stride[i]) / g.stride[i]
		if g.transposed {
			next = (length-1)*g.stride[i] + reach + g.outputPadding[i]
		}
		if result = append(result, next); length == 0 || next <= 0 {
			panic(misuse(g.op, "%s is too small for %s", describe(x), g.call))
		}
	}
	if engine.TooLarge(result) {
		panic(misuse(g.op, "the result of %s, of shape %v, is too large for any memory", g.call, result))
	}
	c := convolution{shapes: [3][]int{shape, filter, result}, Convolution: device.Convolution{
		Unknown: device.ConvOutput, Type: dtype.Promote(cast.Value(x).Type(), cast.Value(weight).Type()), TF32: tf32().Load(),
		Batch: x.Size() / in / extent(size, 1).Volume(), In: filter[1] * g.groups, Out: filter[0], Groups: g.groups,
		Size: extent(size, 1), Kernel: extent(filter[2:], 1),
		Stride: extent(g.stride, 1), Padding: extent(g.padding, 0), Dilation: extent(g.dilation, 1),
	}}
	if g.transposed {
		c.Unknown, c.Size, c.shapes = device.ConvInput, extent(result[leading+1:], 1), [3][]int{result, filter, shape}
	}
	return c
}

// extent puts a usual number before fewer than three.
func extent(lengths []int, usual int) device.Extent {
	return device.Extent(append([]int{usual, usual}, lengths...)[len(lengths)-1:])
}

// String gives the call that made the layer.
func (l *ConvLayer) String() string { return l.call.String() }
