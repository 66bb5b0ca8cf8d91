package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// buckets is about a chart's width in pixels.
	buckets = 600
	// The rasteriser's time grows with the square of a stroke's segments, to seconds for a noisy line.
	rasterStroke, vectorStroke = 24, 1 << 20
)

// Okabe and Ito's colours, which colour-blind readers can tell apart. Further lines reuse them with dashes.
var (
	lineColours = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
	}
	lineDashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}}
)

// A trace is a line as gonum draws it. A point with a coordinate that is not finite is a gap.
type trace struct {
	xs, ys []float64
	x, y   *ruler
	style  draw.LineStyle
	stroke int // how many segments are drawn at once
}

func lineStyle(index int) draw.LineStyle {
	return draw.LineStyle{
		Color: lineColours[index%len(lineColours)], Width: 1.25,
		Dashes: lineDashes[index/len(lineColours)%len(lineDashes)],
	}
}

// Plot marks a point that stands alone with a dot, or it would not show.
func (t *trace) Plot(c draw.Canvas, _ *plot.Plot) {
	var run []vg.Point
	finish := func() {
		if len(run) == 1 {
			c.DrawGlyph(draw.GlyphStyle{Color: t.style.Color, Radius: 2, Shape: draw.CircleGlyph{}}, run[0])
		} else if len(run) > 1 {
			for start := 0; start < len(run)-1; start += t.stroke {
				c.StrokeLines(t.style, c.ClipLinesXY(run[start:min(start+t.stroke+1, len(run))])...)
			}
		}
		run = run[:0]
	}
	for _, i := range t.outline() {
		if t.isGap(i) {
			finish()
		} else {
			run = append(run, vg.Point{X: c.X(t.x.position(t.xs[i])), Y: c.Y(t.y.position(t.ys[i]))})
		}
	}
	finish()
}

// Thumbnail draws the line's sample in the legend.
func (t *trace) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(t.style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}

func (t *trace) isGap(i int) bool { return !Finite(t.xs[i]) || !Finite(t.ys[i]) }

// outline returns the indices of the points worth drawing. From each run of points within one pixel's width it
// keeps the first, last, lowest and highest, and one gap. A long line looks the same, and no spike is lost.
func (t *trace) outline() (kept []int) {
	width := (t.x.Hi/2 - t.x.Lo/2) / buckets * 2
	for first := 0; first < len(t.xs); {
		last, lowest, highest, gap := first, first, first, first
		for i := first; i < len(t.xs); i++ {
			if distance := t.xs[i] - t.xs[first]; i > first && (len(t.xs) <= buckets || !(distance < width && -distance < width)) {
				break
			}
			last = i
			if t.isGap(i) {
				gap = i
				continue
			}
			if t.isGap(lowest) || t.ys[i] < t.ys[lowest] {
				lowest = i
			}
			if t.isGap(highest) || t.ys[i] > t.ys[highest] {
				highest = i
			}
		}
		chosen := []int{first, last, lowest, highest, gap}
		slices.Sort(chosen)
		kept, first = append(kept, slices.Compact(chosen)...), last+1
	}
	return kept
}
