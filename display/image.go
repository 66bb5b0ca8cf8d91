package display

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/screen"
	"gokernel/tensor"
)

// Image shows an H×W tensor through a colour map, or an H×W×3 tensor as RGB. Further leading axes
// of length 1 are ignored, and a complex tensor is shown as its magnitude.
//
// Colours run from the least finite value to the greatest, or from 0 to 255 for Uint8 RGB, unless
// [Range] says otherwise. Infinities get the end colours, and NaN is transparent.
//
// An image of more than 1024 pixels a side is averaged in blocks before it leaves the device,
// and its range is then that of the averages. A small one is enlarged by whole pixels.
func Image(t *tensor.Tensor, options ...Option) {
	if t == nil {
		panic(errors.New("display.Image: the tensor is nil"))
	}
	s, full := settingsOf(options), layoutOf(t.Shape())
	if full.channels == 3 && s.colormap != "" {
		panic(fmt.Errorf("display.Image: shape %v is RGB, so the colour map %q cannot apply", t.Shape(), s.colormap))
	}
	block := ceilDiv(max(full.height, full.width), maxSide)
	r := fetch(t, full, block)

	span, notFinite := extent(r.values)
	limits := span
	if s.limits != nil {
		limits = *s.limits
	} else if r.channels == 3 && t.DType() == tensor.Uint8 {
		limits = interval{0, 255}
	}

	notes := []string{fmt.Sprintf("%v %v image", t.Shape(), t.DType())}
	if t.DType().IsComplex() {
		notes = append(notes, "magnitude")
	}
	if block > 1 {
		notes = append(notes, fmt.Sprintf("averaged down to [%d %d]", r.height, r.width))
	}
	if notFinite < len(r.values) {
		notes = append(notes, fmt.Sprint("range ", span))
	}
	if limits != span {
		notes = append(notes, fmt.Sprint("shown from ", limits))
	}
	if notFinite > 0 {
		notes = append(notes, fmt.Sprint(notFinite, " NaN or Inf"))
	}
	picture := r.paint(limits, colormaps[cmp.Or(s.colormap, defaultColormap)])
	screen.Show(figure(picture, s.title, strings.Join(notes, ", ")))
}

// layoutOf returns the raster, without values, that a tensor of this shape stands for.
func layoutOf(shape []int) raster {
	axes := shape
	for len(axes) > 2 && axes[0] == 1 && !isRGB(axes) {
		axes = axes[1:]
	}
	switch {
	case slices.Contains(axes, 0):
		panic(fmt.Errorf("display.Image: shape %v has no pixels", shape))
	case len(axes) == 2:
		return raster{height: axes[0], width: axes[1], channels: 1}
	case isRGB(axes):
		return raster{height: axes[0], width: axes[1], channels: 3}
	}
	panic(fmt.Errorf("display.Image: want shape [H W] or [H W 3], got %v", shape))
}

func isRGB(axes []int) bool { return len(axes) == 3 && axes[2] == 3 }

// fetch copies the means of t's blocks to the host. Sampling would cost less, but could miss a point source.
func fetch(t *tensor.Tensor, full raster, block int) raster {
	r := raster{height: ceilDiv(full.height, block), width: ceilDiv(full.width, block), channels: full.channels}
	tensor.Scope(func() *tensor.Tensor {
		x := t
		if x.DType().IsComplex() {
			x = x.Abs()
		}
		if block > 1 {
			down, across := min(block, full.height), min(block, full.width)
			if x.DType() != tensor.Float64 {
				x = x.To(tensor.Float32)
			}
			x = x.Reshape(full.height, full.width, full.channels).
				PadAxis(0, 0, r.height*down-full.height, tensor.PadReplicate).
				PadAxis(1, 0, r.width*across-full.width, tensor.PadReplicate).
				Reshape(r.height, down, r.width, across, r.channels).
				Mean(1, 3)
		}
		r.values = x.Float64s()
		return nil
	})
	return r
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
