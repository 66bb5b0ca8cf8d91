package imaging

import (
	"slices"

	"gokernel/tensor"
)

// DWT returns the orthogonal wavelet transform of x along some axes, or all. The wavelet is "haar", or one of Daubechies's from
// "db1" to "db20". Each level halves the axes, so their lengths must be multiples of 2^levels.
//
// The result has x's shape, with the approximation in the first corner and the details of each level around it. That is PyWavelets's
// coeffs_to_array of wavedecn, in the mode "periodization".
//
//gokernel:lazy
func DWT(x *tensor.Tensor, wavelet string, levels int, axes ...int) *tensor.Tensor {
	bank := checkedBank("DWT", x, wavelet, levels, axes)
	return tensor.Scope(func() *tensor.Tensor { return bank.decomposed(inexact(x), levels) })
}

// IDWT undoes DWT, and is its adjoint too.
//
//gokernel:lazy
func IDWT(coefficients *tensor.Tensor, wavelet string, levels int, axes ...int) *tensor.Tensor {
	bank := checkedBank("IDWT", coefficients, wavelet, levels, axes)
	return tensor.Scope(func() *tensor.Tensor { return bank.recomposed(inexact(coefficients), levels) })
}

// A filterBank is a wavelet's two filters, and the axes that they act on.
type filterBank struct {
	low, high []float64
	axes      []int
}

func checkedBank(op string, x *tensor.Tensor, wavelet string, levels int, axes []int) filterBank {
	checkGiven(op, x)
	b := filterBank{low: scalingFilter(wavelet), axes: checkedAxes(op, x, axes)}
	if b.low == nil {
		panic(misuse(op, `the wavelet must be "haar", or from "db1" to "db%d", not %q`, mostMoments, wavelet))
	}
	if levels < 0 || levels > 62 {
		panic(misuse(op, "there cannot be %d levels", levels))
	}
	for _, axis := range b.axes {
		if length := x.Shape()[axis]; length == 0 || length%(1<<levels) != 0 {
			panic(misuse(op, "for %d levels, axis %d of %s must be a positive multiple of %d; pad it, or give only the axes to transform",
				levels, axis, describe(x), 1<<levels))
		}
	}
	b.high = slices.Clone(b.low)
	slices.Reverse(b.high)
	for i := 1; i < len(b.high); i += 2 {
		b.high[i] = -b.high[i]
	}
	return b
}

// corner is where one level leaves the approximation.
func (b filterBank) corner(x *tensor.Tensor) []tensor.Index {
	corner := slices.Repeat([]tensor.Index{tensor.All}, x.NDim())
	for _, axis := range b.axes {
		corner[axis] = tensor.Span(0, x.Shape()[axis]/2)
	}
	return corner
}

func (b filterBank) decomposed(x *tensor.Tensor, levels int) *tensor.Tensor {
	if levels == 0 {
		return x
	}
	x = repeated(0, len(b.axes), x, b.split)
	if levels == 1 {
		return x
	}
	return x.WithSlice(b.decomposed(x.Slice(b.corner(x)...), levels-1), b.corner(x)...)
}

func (b filterBank) recomposed(x *tensor.Tensor, levels int) *tensor.Tensor {
	if levels == 0 {
		return x
	}
	if levels > 1 {
		x = x.WithSlice(b.recomposed(x.Slice(b.corner(x)...), levels-1), b.corner(x)...)
	}
	return repeated(0, len(b.axes), x, b.merge)
}

// split turns the i-th of the axes into its approximation, and then its details.
func (b filterBank) split(i int, x *tensor.Tensor) *tensor.Tensor {
	axis, margin := b.axes[i], len(b.low)/2-1
	x = x.PadAxis(axis, margin, margin, tensor.PadCircular)
	return tensor.Cat(axis, correlated(x, axis, 2, b.low), correlated(x, axis, 2, b.high))
}

// merge undoes split. The even elements come from every other weight of the filters, and the odd ones from the rest.
func (b filterBank) merge(i int, x *tensor.Tensor) *tensor.Tensor {
	axis, margin := b.axes[i], len(b.low)/2-1
	half, reach := x.Shape()[axis]/2, (margin+1)/2
	approximation := x.SliceAxis(axis, tensor.Span(0, half)).PadAxis(axis, reach, reach, tensor.PadCircular)
	details := x.SliceAxis(axis, tensor.From(half)).PadAxis(axis, reach, reach, tensor.PadCircular)
	phase := func(parity int) *tensor.Tensor {
		last := 2*margin + (parity+margin)%2
		var low, high []float64
		for tap := last; tap >= 0; tap -= 2 {
			low, high = append(low, b.low[tap]), append(high, b.high[tap])
		}
		start := reach - (last-margin-parity)/2
		read := tensor.Span(start, start+half+margin)
		return correlated(approximation.SliceAxis(axis, read), axis, 1, low).Add(correlated(details.SliceAxis(axis, read), axis, 1, high))
	}
	return tensor.Stack(axis+1, phase(0), phase(1)).Reshape(x.Shape()...)
}
