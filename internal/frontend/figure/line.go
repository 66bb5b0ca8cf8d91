package figure

import (
	"image"
	"image/color"
	"math"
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

// A trace is a line as gonum draws it. A point with a coordinate that is not finite is a gap.
type trace struct {
	xs, ys []float64
	x, y   *ruler
	style  draw.LineStyle  // of no width if there are only markers
	glyph  draw.GlyphStyle // of no shape if there are none
	filled bool
	stroke int // how many segments are drawn at once
}

// Plot draws the line on a chart's data area.
func (t *trace) Plot(c draw.Canvas, _ *plot.Plot) {
	if t.filled {
		t.plotSteps(c)
	} else if t.style.Width > 0 {
		t.plotLine(c)
	}
	if t.glyph.Shape != nil {
		t.plotMarkers(c)
	}
}

func (t *trace) point(c draw.Canvas, i int) vg.Point {
	return vg.Point{X: c.X(t.x.position(t.xs[i])), Y: c.Y(t.y.position(t.ys[i]))}
}

// plotMarkers draws one marker in each small square, since more would look the same.
func (t *trace) plotMarkers(c draw.Canvas) {
	drawn := map[image.Point]bool{}
	for i := range t.xs {
		if t.isGap(i) {
			continue
		}
		at := t.point(c, i)
		if square := image.Pt(int(at.X/t.glyph.Radius), int(at.Y/t.glyph.Radius)); c.Contains(at) && !drawn[square] {
			drawn[square] = true
			c.DrawGlyph(t.glyph, at)
		}
	}
}

// plotSteps holds each value until the next point, and fills the area below. A gap lies on the floor.
func (t *trace) plotSteps(c draw.Canvas) {
	var edge []vg.Point
	y := c.Min.Y
	for _, i := range t.outline() {
		if !Finite(t.xs[i]) {
			continue
		}
		at := t.point(c, i)
		if t.isGap(i) {
			at.Y = c.Min.Y
		}
		edge, y = append(edge, vg.Point{X: at.X, Y: y}, at), at.Y
	}
	if len(edge) > 0 {
		edge = append(edge, vg.Point{X: edge[len(edge)-1].X, Y: c.Min.Y})
		c.FillPolygon(t.fill(), c.ClipPolygonXY(edge))
		t.strokeRun(c, edge)
	}
}

func (t *trace) fill() color.Color {
	pale := color.NRGBAModel.Convert(t.style.Color).(color.NRGBA)
	pale.A = 0x60
	return pale
}

func (t *trace) strokeRun(c draw.Canvas, run []vg.Point) {
	style, period := t.style, vg.Length(0)
	for _, dash := range style.Dashes {
		period += dash
	}
	for start := 0; start < len(run)-1; start += t.stroke {
		piece := run[start:min(start+t.stroke+1, len(run))]
		c.StrokeLines(style, c.ClipLinesXY(piece)...)
		for i := 1; i < len(piece) && period > 0; i++ { // the dashes go on where they left off
			step := piece[i].Sub(piece[i-1])
			style.DashOffs = vg.Length(math.Mod(float64(style.DashOffs)+math.Hypot(float64(step.X), float64(step.Y)), float64(period)))
		}
	}
}

// plotLine marks a point that stands alone with a dot, or it would not show.
func (t *trace) plotLine(c draw.Canvas) {
	var run []vg.Point
	finish := func() {
		if len(run) == 1 {
			c.DrawGlyph(draw.GlyphStyle{Color: t.style.Color, Radius: 2, Shape: draw.CircleGlyph{}}, run[0])
		}
		t.strokeRun(c, run)
		run = run[:0]
	}
	for _, i := range t.outline() {
		if t.isGap(i) {
			finish()
		} else {
			run = append(run, t.point(c, i))
		}
	}
	finish()
}

// Thumbnail draws the line's sample in the legend.
func (t *trace) Thumbnail(c *draw.Canvas) {
	if t.filled {
		c.SetColor(t.fill())
		c.Fill(c.Path())
	} else if t.style.Width > 0 {
		c.StrokeLine2(t.style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	}
	c.DrawGlyph(t.glyph, c.Center())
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
