package figure

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"gokernel/internal/frontend/screen"
)

// mostInLegend is as many labels as fit beside a chart.
const mostInLegend = 18

// A Chart is lines on one pair of axes.
type Chart struct {
	Title string
	X, Y  Axis
	Lines []Line
	Size  image.Point // in pixels, or zero for the usual one
	// Description, if there is one, takes the place of the lines' in a console. Notes go below the chart.
	Description string
	Notes       []string
}

// A Line has one X for each Y. If X is nil, x counts up from First.
type Line struct {
	Label string
	X, Y  []float64
	First int
	Style Style
	// Filled draws steps, each from one X to the next, and fills the area below them.
	Filled bool
}

// Bundle draws the chart.
func (c Chart) Bundle(draft bool) screen.Bundle {
	traces, x, y, leftOut := c.traces()
	note := c.note(leftOut)
	width, height := plotWidth, plotHeight
	if c.Size != (image.Point{}) {
		width, height = vg.Length(c.Size.X)*vg.Inch/PixelsPerInch, vg.Length(c.Size.Y)*vg.Inch/PixelsPerInch
	}
	paint := func(canvas draw.Canvas) { c.draw(canvas, note, traces, x, y) }
	png := func() []byte {
		for _, t := range traces {
			t.stroke = rasterStroke
		}
		return plotPNG(width, height, paint)
	}
	texts := []string{c.Title, c.X.Label, c.Y.Label}
	for _, line := range c.Lines {
		texts = append(texts, line.Label)
	}
	description := strings.TrimSuffix(cmp.Or(c.Description, c.describe())+"; "+note, "; ")
	return bundle(titled(c.Title, description), draft, texts, func() string { return plotSVG(width, height, paint) }, png)
}

func plotSVG(width, height vg.Length, paint func(draw.Canvas)) string {
	canvas := vgsvg.New(width, height)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	paint(withinMargins(whole))
	var svg strings.Builder
	_, _ = canvas.WriteTo(&svg) // writing to a builder cannot fail
	portable := strings.ReplaceAll(svg.String(), `style="font-family:Liberation Sans`, `style="font-family:`+fontFamily)
	return fitted(portable, int(width.Dots(PixelsPerInch)))
}

// traces finds the lines' coordinates, and rulers that cover them. A solver that has gone to NaN still lengthens the x axis.
func (c Chart) traces() (traces []*trace, x, y *ruler, leftOut int) {
	x, y = new(ruler), new(ruler)
	var xEnds, yEnds []float64
	for index, line := range c.Lines {
		t := &trace{xs: make([]float64, len(line.Y)), ys: make([]float64, len(line.Y)), x: x, y: y, filled: line.Filled, stroke: vectorStroke}
		t.style, t.glyph = line.Style.resolve(index)
		for i, v := range line.Y {
			at := float64(line.First + i)
			if line.X != nil {
				at = line.X[i]
			}
			t.xs[i], t.ys[i] = c.X.coordinate(at), c.Y.coordinate(v)
			if t.isGap(i) {
				t.ys[i] = math.NaN()
				if !line.Filled {
					leftOut++
				}
			}
		}
		traces, xEnds, yEnds = append(traces, t), appendEnds(xEnds, t.xs), appendEnds(yEnds, t.ys)
	}
	across, _ := Extent(xEnds)
	up, _ := Extent(yEnds)
	*x, *y = c.X.rulerFor(across), c.Y.rulerFor(up)
	if slices.ContainsFunc(c.Lines, func(line Line) bool { return line.Filled }) {
		*y = c.Y.rulerFromFloor(up)
	}
	x.counts = !slices.ContainsFunc(c.Lines, func(line Line) bool { return line.X != nil })
	return traces, x, y, leftOut
}

func appendEnds(ends, values []float64) []float64 {
	if span, notFinite := Extent(values); notFinite < len(values) {
		return append(ends, span.Lo, span.Hi)
	}
	return ends
}

func (c Chart) draw(canvas draw.Canvas, note string, traces []*trace, x, y *ruler) {
	wrapped := func(text string, f font.Font) string {
		return strings.Join(newTypeface(int(f.Size)).wrap(text, int(canvas.Size().X)), "\n")
	}
	p := plot.New()
	p.Title.TextStyle.Font, p.Title.Padding = font.From(sans, 11), 4
	p.Title.Text = wrapped(c.Title, p.Title.TextStyle.Font)
	if note != "" {
		pen := draw.TextStyle{Color: color.Black, Font: sans, XAlign: draw.XCenter, Handler: plot.DefaultTextHandler}
		note = wrapped(note, sans)
		canvas.FillText(pen, vg.Point{X: canvas.Center().X, Y: canvas.Min.Y}, note)
		canvas = draw.Crop(canvas, 0, 0, pen.Height(note)+4, 0)
	}
	dress := func(axis *plot.Axis, label string, r *ruler) {
		axis.Min, axis.Max, axis.Padding = 0, 1, 0
		axis.Label.Text, axis.Label.Padding, axis.Label.TextStyle.Font = label, 4, sans
		axis.Tick.Marker, axis.Tick.Length, axis.Tick.Label.Font = r.ticks(), 5, sans
	}
	dress(&p.X, c.X.Label, x)
	dress(&p.Y, c.Y.Label, y)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{0xdd}, color.Gray{0xdd}
	p.Add(grid)

	legend, entries := plot.NewLegend(), 0
	legend.TextStyle.Font, legend.Top, legend.Left, legend.Padding = sans, true, true, 3
	for i, t := range traces {
		p.Add(t)
		if c.Lines[i].Label != "" {
			entries++
			if entries <= mostInLegend {
				legend.Add(abridged(c.Lines[i].Label), t)
			}
		}
	}
	if entries > mostInLegend {
		legend.Add(fmt.Sprint("and ", entries-mostInLegend, " more"))
	}
	if entries > 0 { // the legend goes beside the lines, so that it hides none
		const widerFont = 1.15 // a browser may lack ours, and put DejaVu Sans in its place
		width := min(widerFont*legend.Rectangle(canvas).Size().X, canvas.Size().X/2)
		legend.Draw(draw.Crop(canvas, canvas.Size().X-width, 0, 0, 0))
		canvas = draw.Crop(canvas, 0, -width-plotMargin, 0, 0)
	}
	p.Draw(canvas)
}
