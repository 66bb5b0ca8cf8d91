package nn

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// Conv is what a Conv2d without a bias does, with a tensor for its weight: PyTorch's conv1d, conv2d and conv3d.
// The input is batch × in × space, where the batch may be left out, and the kernel is out × in/groups × one to three
// axes. It is not flipped. Either may be complex, and both get gradients. It takes Stride, Padding, Dilation and Groups.
func Conv(x, kernel *tensor.Tensor, options ...Option) *tensor.Tensor {
	return convolveWith("Conv", false, x, kernel, options)
}

// ConvTranspose is the transpose of Conv with the same kernel and options, and for a real kernel its adjoint.
// It also takes OutputPadding.
func ConvTranspose(x, kernel *tensor.Tensor, options ...Option) *tensor.Tensor {
	return convolveWith("ConvTranspose", true, x, kernel, options)
}

func convolveWith(op string, transposed bool, x, kernel *tensor.Tensor, options []Option) *tensor.Tensor {
	given(op, x)
	filter := given(op, kernel)
	if len(filter) < 3 || len(filter) > 5 || kernel.Size() == 0 {
		panic(misuse(op, "the kernel must have 2 axes of channels and 1 to 3 of space, and is %s; to blur by a PSF, use nn.Convolve", describe(kernel)))
	}
	s := settingsFor(op, options, convOptions(transposed)...)
	g := newGeometry(s, len(filter)-2, transposed)
	if filter[0]%g.groups != 0 {
		panic(misuse(op, "%d groups do not divide the first axis of the kernel, %s", g.groups, describe(kernel)))
	}
	g.call, g.filter = s.call(filter), filter
	return tensor.Scope(func() *tensor.Tensor { return g.applyComplex(x, kernel) })
}

// applyComplex is apply for any types. The back ends only convolve real numbers.
func (g *geometry) applyComplex(x, kernel *tensor.Tensor) *tensor.Tensor {
	switch {
	case x.DType().IsComplex() && kernel.DType().IsComplex():
		return g.applyComplex(x, kernel.Real()).Add(g.applyComplex(x, kernel.Imag()).Mul(1i))
	case x.DType().IsComplex():
		return tensor.Complex(g.apply(x.Real(), kernel), g.apply(x.Imag(), kernel))
	case kernel.DType().IsComplex():
		return tensor.Complex(g.apply(x, kernel.Real()), g.apply(x, kernel.Imag()))
	}
	return g.apply(x, kernel)
}

// Convolve blurs the last axes of x by a PSF of one to three axes, as scipy.signal.convolve does in the mode "same":
// the result has the shape of x, a point becomes the PSF, and x is zero beyond its edges. Either may be complex,
// and both get gradients. The work grows with the PSF's size, so for a large one use FFTs.
func Convolve(x, psf *tensor.Tensor) *tensor.Tensor {
	const op = "Convolve"
	shape, taps := given(op, x), given(op, psf)
	leading := len(shape) - len(taps)
	if len(taps) < 1 || len(taps) > 3 || leading < 0 || psf.Size() == 0 || slices.Contains(shape[leading:], 0) {
		panic(misuse(op, "the PSF must have 1 to 3 axes and the input at least as many, none of them empty, and they are %s and %s",
			describe(psf), describe(x)))
	}
	return tensor.Scope(func() *tensor.Tensor {
		padding, same := make([]int, len(taps)), []tensor.Index{tensor.Ellipsis}
		for axis, length := range taps {
			psf, padding[axis] = psf.Flip(axis), length/2
			same = append(same, tensor.Span(0, shape[leading+axis])) // an even length gives one element too many
		}
		images := x.Reshape(slices.Concat([]int{engine.Elements(shape[:leading]), 1}, shape[leading:])...)
		kernel := psf.Reshape(slices.Concat(ones(2), taps)...)
		return convolveWith(op, false, images, kernel, []Option{Padding(padding...)}).Slice(same...).Reshape(shape...)
	})
}
