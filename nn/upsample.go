package nn

import (
	"slices"

	"gokernel/tensor"
)

// Upsample returns the layer that makes every axis after the batch and the channels scale times as long.
// It repeats elements, unless it is given Bilinear.
func Upsample(scale int, options ...Option) Layer {
	s := settingsFor("Upsample", options, "Bilinear")
	s.perAxis("the scale", []int{scale}, 1, 1)
	return newFixed(s, func(x *tensor.Tensor) *tensor.Tensor {
		shape := x.Shape()
		if len(shape) < 3 || slices.Contains(shape[2:], 0) {
			panic(misuse(s.op, "the input must be batch × channels × spatial axes, and is %s", describe(x)))
		}
		for axis := 2; axis < len(shape); axis++ {
			if s.has("Bilinear") {
				x = interpolated(x.To(max(x.DType(), tensor.Float32)), axis, scale)
			} else {
				x = repeated(x, axis, scale)
			}
			shape[axis] *= scale
			x = x.Reshape(shape...)
		}
		return x
	}, scale)
}

// repeated puts scale copies of each element on a new axis after the given one.
func repeated(x *tensor.Tensor, axis, scale int) *tensor.Tensor {
	shape := x.Shape()
	return x.Reshape(slices.Insert(slices.Clone(shape), axis+1, 1)...).Broadcast(slices.Insert(shape, axis+1, scale)...)
}

// interpolated is repeated, with each copy moved towards the neighbour on its side of the element's centre.
// Resize gives the same, but its gradient scatters, where this one fuses.
func interpolated(x *tensor.Tensor, axis, scale int) *tensor.Tensor {
	shape := x.Shape()
	padded, whole := x.PadAxis(axis, 1, 1, tensor.PadReplicate), slices.Repeat([]tensor.Index{tensor.All}, axis)
	offset := along(like(x.Real(), tensor.Float64.Arange(scale).Add(0.5).Div(scale).Sub(0.5)), len(shape)-axis-1)
	shifted := func(start int) *tensor.Tensor {
		return repeated(padded.Slice(append(whole, tensor.Span(start, start+shape[axis]))...), axis, 1)
	}
	neighbour, share := tensor.Where(offset.Less(0), shifted(0), shifted(2)), offset.Abs() // a factor of 0 would let a NaN through
	return shifted(1).Mul(share.Neg().Add(1)).Add(neighbour.Mul(share))
}
