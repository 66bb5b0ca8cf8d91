package nn

import (
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// PixelShuffle returns the layer that spreads each scale² channels over one image, scale times as high and as wide.
func PixelShuffle(scale int) Layer {
	return shuffling("PixelShuffle", scale, func(x *tensor.Tensor, batch []int, channels, height, width int) *tensor.Tensor {
		if channels%(scale*scale) != 0 {
			panic(misuse("PixelShuffle", "the channels must be a multiple of %d, and the input is %s", scale*scale, describe(x)))
		}
		channels /= scale * scale
		return x.Reshape(engine.Elements(batch)*channels, scale, scale, height, width).Permute(0, 3, 1, 4, 2).
			Reshape(append(batch, channels, height*scale, width*scale)...)
	})
}

// PixelUnshuffle returns the inverse of PixelShuffle.
func PixelUnshuffle(scale int) Layer {
	return shuffling("PixelUnshuffle", scale, func(x *tensor.Tensor, batch []int, channels, height, width int) *tensor.Tensor {
		if height%scale != 0 || width%scale != 0 {
			panic(misuse("PixelUnshuffle", "the height and the width must be multiples of %d, and the input is %s", scale, describe(x)))
		}
		height, width = height/scale, width/scale
		return x.Reshape(engine.Elements(batch)*channels, height, scale, width, scale).Permute(0, 2, 4, 1, 3).
			Reshape(append(batch, channels*scale*scale, height, width)...)
	})
}

func shuffling(op string, scale int, apply func(x *tensor.Tensor, batch []int, channels, height, width int) *tensor.Tensor) Layer {
	s := settings{op: op}
	s.perAxis("the scale", []int{scale}, 1, 1)
	return newFixed(s, func(x *tensor.Tensor) *tensor.Tensor {
		shape := x.Shape()
		n := len(shape) - 3
		if n < 0 {
			panic(misuse(op, "the input must end in channels × height × width, and is %s", describe(x)))
		}
		return apply(x, shape[:n], shape[n], shape[n+1], shape[n+2])
	}, scale)
}
