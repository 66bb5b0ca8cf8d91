package nn

import (
	"slices"

	"gokernel/tensor"
)

// MaxPool2d returns the layer that takes the largest element of each window on the last two axes. The
// kernel's size is an int or an []int. It takes Stride, which is that size by default, and Padding.
// Of equal elements, the first gets the gradient.
func MaxPool2d(kernel any, options ...Option) Layer { return maxPool("MaxPool2d", 2, kernel, options) }

// MaxPool3d is MaxPool2d on the last three axes.
func MaxPool3d(kernel any, options ...Option) Layer { return maxPool("MaxPool3d", 3, kernel, options) }

// AvgPool2d is MaxPool2d for the mean, in which padding counts as zeros.
func AvgPool2d(kernel any, options ...Option) Layer { return avgPool("AvgPool2d", 2, kernel, options) }

// AvgPool3d is AvgPool2d on the last three axes.
func AvgPool3d(kernel any, options ...Option) Layer { return avgPool("AvgPool3d", 3, kernel, options) }

// maxPool pads with the edge, which every window that reaches the padding has anyway.
func maxPool(op string, axes int, kernel any, options []Option) Layer {
	return pooling(op, axes, kernel, options, tensor.PadReplicate, largest)
}

func avgPool(op string, axes int, kernel any, options []Option) Layer {
	return pooling(op, axes, kernel, options, tensor.PadZero, func(taps []*tensor.Tensor) *tensor.Tensor {
		return pairwise(taps, func(a, b *tensor.Tensor) *tensor.Tensor { return a.Add(b) }).Div(len(taps))
	})
}

func largest(taps []*tensor.Tensor) *tensor.Tensor {
	return pairwise(taps, func(a, b *tensor.Tensor) *tensor.Tensor { return tensor.Where(b.Greater(a).Or(b.NotEqual(b)), b, a) })
}

func pairwise(taps []*tensor.Tensor, combine func(a, b *tensor.Tensor) *tensor.Tensor) *tensor.Tensor {
	if half := len(taps) / 2; half > 0 {
		return combine(pairwise(taps[:half], combine), pairwise(taps[half:], combine))
	}
	return taps[0]
}

// pooling combines the shifted slices of one axis after another, from the last, so the work grows with
// the sum of the kernel's lengths, and ties are settled in row-major order.
func pooling(op string, axes int, kernel any, options []Option, edge tensor.PadMode, combine func([]*tensor.Tensor) *tensor.Tensor) Layer {
	s := settingsFor(op, options, "Stride", "Padding")
	window := s.kernel(kernel, axes)
	stride, padding := s.lengths("Stride", axes, 1, window...), s.lengths("Padding", axes, 0, 0)
	if !slices.EqualFunc(padding, window, func(padding, length int) bool { return 2*padding <= length }) {
		panic(misuse(op, "Padding %v must be at most half of the kernel, %v", padding, window))
	}
	made := s.call(kernel)
	return newFixed(s, func(input *tensor.Tensor) *tensor.Tensor {
		x, shape := floats(op, input), input.Shape()
		if len(shape) < axes {
			panic(misuse(op, "the input must have %d spatial axes, and is %s", axes, describe(input)))
		}
		for i, length := range slices.Backward(window) {
			axis := len(shape) - axes + i
			starts := shape[axis] + 2*padding[i] - length + 1
			if starts <= 0 || shape[axis] == 0 {
				panic(misuse(op, "%s is too small for %s", describe(input), made))
			}
			if padding[i] > 0 {
				x = x.PadAxis(axis, padding[i], padding[i], edge)
			}
			taps, whole := make([]*tensor.Tensor, length), slices.Repeat([]tensor.Index{tensor.All}, axis)
			for tap := range taps {
				taps[tap] = x.Slice(append(whole, tensor.Span(tap, tap+starts).Step(stride[i]))...)
			}
			x = combine(taps)
		}
		return x
	}, kernel)
}
