package magics

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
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
	screen.Show(plotProfile(profile).Bundle(false))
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

func plotProfile(p *memory.Profile) figure.Chart {
	unit, unitName := float64(units.MiB), "MiB"
	if p.Peak.Bytes >= 2*units.GiB {
		unit, unitName = units.GiB, "GiB"
	}
	line := figure.Line{Filled: true}
	for _, sample := range p.Samples {
		line.X, line.Y = append(line.X, sample.Time.Seconds()), append(line.Y, float64(sample.Bytes)/unit)
	}
	return figure.Chart{
		X: figure.Axis{Label: "seconds"}, Y: figure.Axis{Label: "allocated, " + unitName}, Lines: []figure.Line{line},
		Size: image.Pt(672, 250), Description: "A plot of allocated memory over time.",
	}
}
