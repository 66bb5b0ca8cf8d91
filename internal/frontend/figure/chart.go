package figure

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"gokernel/internal/frontend/screen"
)

// mostInLegend is as many labels as fit beside a chart.
const mostInLegend = 18

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// A Chart is lines on one pair of axes.
type Chart struct {
	Title string
	X, Y  Axis
	Lines []Line
}

// A Line has one X for each Y. If X is nil, x counts up from First.
type Line struct {
	Label string
	X, Y  []float64
	First int
}

// Bundle embeds an SVG in the HTML, which is sharp on any screen and much quicker to make than the PNG.
func (c Chart) Bundle(draft bool) screen.Bundle {
	traces, x, y, leftOut := c.traces()
	note := c.note(leftOut)
	description := strings.TrimSuffix(c.describe()+"; "+note, "; ")

	canvas := vgsvg.New(plotWidth, plotHeight)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	c.draw(withinMargins(whole), "", traces, x, y)
	var svg bytes.Buffer
	_, _ = canvas.WriteTo(&svg) // writing to a buffer cannot fail
	// Arial has the same widths, and is what a Mac or Windows has.
	portable := bytes.ReplaceAll(svg.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,sans-serif"))

	b := screen.Bundle{
		"text/plain": titled(c.Title, description),
		"text/html": page("chart", map[string]any{
			"Title": c.Title, "Description": description, "Note": note, "Source": source("image/svg+xml", portable),
			"Size": image.Pt(int(plotWidth.Dots(vgimg.DefaultDPI)), int(plotHeight.Dots(vgimg.DefaultDPI))),
		}),
	}
	if !draft {
		for _, t := range traces {
			t.stroke = rasterStroke
		}
		b["image/png"] = plotPNG(func(canvas draw.Canvas) { c.draw(canvas, c.Title, traces, x, y) })
	}
	return b
}

// traces finds the lines' coordinates, and rulers that cover them. A solver that has gone to NaN still lengthens the x axis.
func (c Chart) traces() (traces []*trace, x, y *ruler, leftOut int) {
	x, y = new(ruler), new(ruler)
	var xEnds, yEnds []float64
	for index, line := range c.Lines {
		t := &trace{xs: make([]float64, len(line.Y)), ys: make([]float64, len(line.Y)), x: x, y: y, style: lineStyle(index), stroke: vectorStroke}
		for i, v := range line.Y {
			at := float64(line.First + i)
			if line.X != nil {
				at = line.X[i]
			}
			t.xs[i], t.ys[i] = c.X.coordinate(at), c.Y.coordinate(v)
			if t.isGap(i) {
				t.ys[i] = math.NaN()
				leftOut++
			}
		}
		traces, xEnds, yEnds = append(traces, t), appendEnds(xEnds, t.xs), appendEnds(yEnds, t.ys)
	}
	across, _ := Extent(xEnds)
	up, _ := Extent(yEnds)
	*x, *y = c.X.rulerFor(across), c.Y.rulerFor(up)
	x.counts = !slices.ContainsFunc(c.Lines, func(line Line) bool { return line.X != nil })
	return traces, x, y, leftOut
}

func appendEnds(ends, values []float64) []float64 {
	if span, notFinite := Extent(values); notFinite < len(values) {
		return append(ends, span.Lo, span.Hi)
	}
	return ends
}

func (c Chart) draw(canvas draw.Canvas, title string, traces []*trace, x, y *ruler) {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font = title, font.From(sans, 11)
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
