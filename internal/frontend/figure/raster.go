package figure

import (
	"image"
	"image/color"
	"math"
	"slices"
)

// ComfortableSide is the most that a small image is enlarged to.
const ComfortableSide = 512

// A Raster is an image's values, row-major, with one channel, or red, green and blue.
type Raster struct {
	Height, Width, Channels int
	Values                  []float64
	Opacity                 []float64 // from 0 to 1 for each pixel of an RGB raster, or nil
}

// Paint colours the raster, enlarging a small one by whole pixels up to that side. NaN is transparent.
func (r Raster) Paint(s Scale, side int) image.Image {
	limits := s.Limits
	if s.Log {
		limits, r.Values = Interval{logarithm(limits.Lo), logarithm(limits.Hi)}, slices.Clone(r.Values)
		for i, v := range r.Values {
			r.Values[i] = logarithm(v)
		}
	}
	zoom := max(1, side/max(r.Height, r.Width))
	bounds := image.Rect(0, 0, r.Width*zoom, r.Height*zoom)
	colours := s.Colormap.levels()
	if r.Channels == 1 && !slices.ContainsFunc(r.Values, math.IsNaN) { // several times as quick to encode
		levels := make([]uint8, len(r.Values))
		for i, v := range r.Values {
			levels[i] = limits.level(v)
		}
		return &image.Paletted{Pix: enlarged(levels, r.Width, 1, zoom), Stride: bounds.Dx(), Rect: bounds, Palette: colours}
	}
	pixels := make([]uint8, 0, 4*r.Height*r.Width)
	for i := range r.Height * r.Width {
		var c color.NRGBA
		switch v := r.Values[i*r.Channels:][:r.Channels]; {
		case slices.ContainsFunc(v, math.IsNaN):
		case r.Channels == 1:
			c = colours[limits.level(v[0])].(color.NRGBA)
		default:
			c = color.NRGBA{R: limits.level(v[0]), G: limits.level(v[1]), B: limits.level(v[2]), A: r.alpha(i)}
		}
		pixels = append(pixels, c.R, c.G, c.B, c.A)
	}
	return &image.NRGBA{Pix: enlarged(pixels, r.Width, 4, zoom), Stride: 4 * bounds.Dx(), Rect: bounds}
}

// logarithm takes a negative number for 0.
func logarithm(v float64) float64 { return math.Log(max(v, 0)) }

func (r Raster) alpha(pixel int) uint8 {
	switch {
	case r.Opacity == nil:
		return 255
	case math.IsNaN(r.Opacity[pixel]):
		return 0
	}
	return Interval{0, 1}.level(r.Opacity[pixel])
}

// enlarged repeats each pixel zoom times across and down.
func enlarged(pixels []uint8, width, bytes, zoom int) []uint8 {
	if zoom == 1 {
		return pixels
	}
	result := make([]uint8, 0, len(pixels)*zoom*zoom)
	for row := range slices.Chunk(pixels, width*bytes) {
		start := len(result)
		for pixel := range slices.Chunk(row, bytes) {
			for range zoom {
				result = append(result, pixel...)
			}
		}
		wide := result[start:]
		for range zoom - 1 {
			result = append(result, wide...)
		}
	}
	return result
}
