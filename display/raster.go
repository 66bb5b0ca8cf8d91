package display

import (
	"image"
	"image/color"
	"math"
	"slices"
)

const (
	// maxSide is about the width of a notebook. More pixels would only make it slow and large.
	maxSide = 1024
	// comfortableSide is the most that a small image is enlarged to.
	comfortableSide = 512
)

// A raster is an image's values on the host, row-major, with one channel or three.
type raster struct {
	height, width, channels int
	values                  []float64
}

// paint colours the raster, enlarging a small one by whole pixels. NaN is transparent.
func (r raster) paint(limits interval, m colormap) *image.NRGBA {
	zoom := max(1, comfortableSide/max(r.height, r.width))
	picture := image.NewNRGBA(image.Rect(0, 0, r.width*zoom, r.height*zoom))
	colours := m.levels()
	for i := range r.height * r.width {
		var c color.NRGBA
		switch v := r.values[i*r.channels:][:r.channels]; {
		case slices.ContainsFunc(v, math.IsNaN):
			continue
		case r.channels == 1:
			c = colours[limits.level(v[0])]
		default:
			c = color.NRGBA{R: limits.level(v[0]), G: limits.level(v[1]), B: limits.level(v[2]), A: 255}
		}
		for dy := range zoom {
			for dx := range zoom {
				picture.SetNRGBA(i%r.width*zoom+dx, i/r.width*zoom+dy, c)
			}
		}
	}
	return picture
}
