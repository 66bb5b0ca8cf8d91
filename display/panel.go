package display

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"gokernel/internal/frontend/figure"
	"gokernel/tensor"
)

// A reading is what has been fetched of a picture's tensor. Painting it needs no device.
type reading struct {
	picture
	shape  []int
	dtype  tensor.DType
	values figure.Raster // the magnitudes, if it is complex
	// real and imaginary are empty unless it has a phase to show.
	real, imaginary figure.Raster
}

func (p picture) read() reading {
	t := p.tensor
	r := reading{picture: p, shape: t.Shape(), dtype: t.DType()}
	r.tensor = nil
	if !r.dtype.IsComplex() {
		r.values = p.fetch(t)
		return r
	}
	r.values = p.fetch(t.Abs())
	if p.channels == 1 { // three phases make no picture
		r.real, r.imaginary = p.fetch(t.Real()), p.fetch(t.Imag())
	}
	return r
}

func (p reading) panels() []figure.Panel {
	if !p.dtype.IsComplex() {
		return []figure.Panel{p.panel(p.title, p.values)}
	}
	magnitude := p.panel(qualified(p.title, "magnitude"), p.values)
	if p.real.Values == nil {
		return []figure.Panel{magnitude}
	}
	// A block's phase is that of its mean, since the mean of angles near ±π is wrong.
	angles, imaginary := p.real, p.imaginary
	for i, re := range angles.Values {
		angles.Values[i] = math.Atan2(imaginary.Values[i]+0, re+0) // which makes −0 +0, or a dark field would be speckled
	}
	circle := figure.Scale{Limits: figure.Interval{Lo: -math.Pi, Hi: math.Pi}, Colormap: figure.Colormaps["phase"]}
	span, _ := figure.Extent(angles.Values)
	return []figure.Panel{magnitude, {
		Caption: qualified(p.title, "phase"), Description: fmt.Sprint("range ", span),
		Picture: angles.Paint(circle, p.side()), Scale: &circle, Axes: magnitude.Axes, HasNaN: magnitude.HasNaN,
	}}
}

func qualified(title, part string) string { return strings.TrimPrefix(title+", "+part, ", ") }

func (p reading) panel(caption string, r figure.Raster) figure.Panel {
	span, notFinite := figure.Extent(r.Values)
	scale := figure.Scale{Limits: span, Colormap: figure.Colormaps[cmp.Or(p.colormap, "gray")], Log: p.logNorm}
	notPositive := 0
	if p.logNorm {
		scale.Limits, notPositive = positiveExtent(r.Values)
	}
	switch {
	case p.limits != nil:
		scale.Limits = *p.limits
	case p.logNorm:
	case p.channels > 1 && p.dtype == tensor.Uint8:
		scale.Limits = figure.Interval{Hi: 255}
	case p.dtype.IsComplex() && isFlat(span): // or a phase mask would show its rounding errors
		scale.Limits.Lo = 0
	}

	notes := []string{fmt.Sprintf("%v %v image", p.shape, p.dtype)}
	if p.block() > 1 {
		notes = append(notes, fmt.Sprintf("averaged down to [%d %d]", r.Height, r.Width))
	}
	if notFinite < len(r.Values) {
		notes = append(notes, fmt.Sprint("range ", span))
	}
	if scale.Limits != span {
		notes = append(notes, fmt.Sprint("shown from ", scale.Limits))
	}
	if p.logNorm {
		notes = append(notes, "on a log scale")
	}
	if notFinite > 0 {
		notes = append(notes, fmt.Sprint(notFinite, " NaN or Inf"))
	}
	panel := figure.Panel{Caption: caption, Description: strings.Join(notes, ", "), Picture: r.Paint(scale, p.side())}
	if p.colorbar && p.channels == 1 {
		panel.Scale = &scale
	}
	if p.axes || p.x.Label != "" || p.y.Label != "" {
		covered := image.Pt(r.Width*min(p.block(), p.width), r.Height*min(p.block(), p.height))
		panel.Axes = &figure.PixelAxes{Extent: covered, XLabel: p.x.Label, YLabel: p.y.Label}
	}
	p.annotate(&panel, r, span, notFinite)
	if notPositive > 0 {
		panel.Notes = append(panel.Notes, fmt.Sprint(notPositive, " not positive, on a log scale"))
	}
	return panel
}

// positiveExtent is what a log scale can show of the values, and how many are 0 or less.
func positiveExtent(values []float64) (span figure.Interval, notPositive int) {
	positive := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v <= 0 })
	span, _ = figure.Extent(positive)
	if span.Lo == span.Hi { // so that a mask is not all of the first colour
		span = figure.Interval{Lo: cmp.Or(span.Hi/10, 0.1), Hi: cmp.Or(span.Hi, 1)}
	}
	return span, len(values) - len(positive)
}

// side is the most that a small image is enlarged to.
func (p picture) side() int { return min(cmp.Or(p.maxSide, figure.MaxSide), figure.ComfortableSide) }

// annotate says in words what would mislead in the colours alone.
func (p picture) annotate(panel *figure.Panel, r figure.Raster, span figure.Interval, notFinite int) {
	note := func(format string, args ...any) { panel.Notes = append(panel.Notes, fmt.Sprintf(format, args...)) }
	if notFinite > 0 {
		note("%d NaN or Inf", notFinite)
		if panel.HasNaN = slices.ContainsFunc(r.Values, math.IsNaN); panel.HasNaN {
			panel.Notes[0] += "; NaN is magenta"
		}
	}
	switch {
	case p.limits != nil || notFinite == len(r.Values) || !isFlat(span):
	case span.Lo == span.Hi:
		note("constant at %.6g", span.Hi)
	default:
		note("constant at %.6g, to within %.2g", span.Hi, span.Hi-span.Lo)
	}
	if p.block() > 1 && (panel.Scale != nil || panel.Notes != nil) {
		note("means of blocks of %d×%d", min(p.block(), p.height), min(p.block(), p.width))
	}
}

// isFlat reports whether values differ by no more than a few roundings in single precision.
func isFlat(span figure.Interval) bool { return span.Hi-span.Lo <= 1e-6*max(-span.Lo, span.Hi) }

// block is the side of the squares that are averaged.
func (p picture) block() int {
	return ceilDiv(max(p.height, p.width), cmp.Or(p.maxSide, figure.MaxSide))
}

// fetch copies the means of x's blocks to the host. Sampling would cost less, but could miss a point source.
func (p picture) fetch(x *tensor.Tensor) figure.Raster {
	block := p.block()
	r := figure.Raster{Height: ceilDiv(p.height, block), Width: ceilDiv(p.width, block), Channels: p.channels}
	tensor.Scope(func() *tensor.Tensor {
		if block > 1 {
			down, across := min(block, p.height), min(block, p.width)
			if x.DType() != tensor.Float64 {
				x = x.To(tensor.Float32)
			}
			x = x.Reshape(p.height, p.width, p.channels).
				PadAxis(0, 0, r.Height*down-p.height, tensor.PadReplicate).
				PadAxis(1, 0, r.Width*across-p.width, tensor.PadReplicate).
				Reshape(r.Height, down, r.Width, across, r.Channels).
				Mean(1, 3)
		}
		r.Values = x.Float64s()
		return nil
	})
	if r.Channels == 4 {
		return withOpacity(r, p.tensor.DType())
	}
	return r
}

// withOpacity takes the fourth channel out of the colours. It is opaque at 1, unless that is not the type's custom.
func withOpacity(r figure.Raster, d tensor.DType) figure.Raster {
	opaque := cmp.Or(map[tensor.DType]float64{tensor.Uint8: math.MaxUint8, tensor.Uint16: math.MaxUint16}[d], 1)
	rgba := r.Values
	r.Channels, r.Values = 3, make([]float64, 0, len(rgba)/4*3)
	for i := 0; i < len(rgba); i += 4 {
		r.Values, r.Opacity = append(r.Values, rgba[i:i+3]...), append(r.Opacity, rgba[i+3]/opaque)
	}
	return r
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
