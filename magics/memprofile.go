package magics

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// memprofile reports on a body that fails too, since that is when one wants to know.
func (s *Shell) memprofile(c call) (screen.Bundle, error) {
	if len(c.args) > 0 {
		return nil, errUsage
	}
	heap, err := engine.Current().Heap()
	if err != nil {
		return nil, err
	}
	stop, err := heap.StartProfile()
	if err != nil {
		return nil, err
	}
	result, failure := s.run(c.body)
	profile := stop()
	picture, err := plotProfile(profile)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	screen.Show(screen.Bundle{"image/png": picture, "text/plain": "A plot of allocated memory over time."})
	fmt.Print(s.peakReport(profile))
	return result, failure
}

func (s *Shell) peakReport(p *memory.Profile) string {
	var text strings.Builder
	first, last := p.Samples[0], p.Samples[len(p.Samples)-1]
	fmt.Fprintf(&text, "Allocated %s at the start and %s at the end. The peak was %s, after %v:\n",
		units.Format(first.Bytes), units.Format(last.Bytes), units.Format(p.Peak.Bytes), p.Peak.Time.Round(100*time.Microsecond))
	origins := slices.SortedFunc(maps.Keys(p.AtPeak), func(a, b memory.Origin) int {
		return cmp.Or(cmp.Compare(p.AtPeak[b], p.AtPeak[a]), a.Cell-b.Cell, a.Line-b.Line)
	})
	for _, at := range origins[:min(len(origins), mostRows)] {
		fmt.Fprintf(&text, "%12s  %-10s  %s\n", units.Format(p.AtPeak[at]), at,
			strings.TrimSpace(s.notebook.Line(at.Cell, at.Line)))
	}
	return text.String()
}

func plotProfile(p *memory.Profile) ([]byte, error) {
	unit, unitName := float64(units.MiB), "MiB"
	if p.Peak.Bytes >= 2*units.GiB {
		unit, unitName = units.GiB, "GiB"
	}
	points := make(plotter.XYs, len(p.Samples))
	for i, sample := range p.Samples {
		points[i] = plotter.XY{X: sample.Time.Seconds(), Y: float64(sample.Bytes) / unit}
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return nil, err
	}
	line.StepStyle = plotter.PostStep
	line.Color, line.FillColor = color.NRGBA{G: 0x72, B: 0xb2, A: 0xff}, color.NRGBA{G: 0x72, B: 0xb2, A: 0x30}

	chart := plot.New()
	chart.X.Label.Text, chart.Y.Label.Text = "seconds", "allocated, "+unitName
	chart.Add(plotter.NewGrid(), line)
	chart.Y.Min, chart.Y.Max = 0, max(1.05*chart.Y.Max, 1)

	canvas := vgimg.PngCanvas{Canvas: vgimg.New(7*vg.Inch, 2.6*vg.Inch)}
	margin := 2 * vg.Millimeter
	chart.Draw(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin))
	var picture bytes.Buffer
	_, err = canvas.WriteTo(&picture)
	return picture.Bytes(), err
}
