package figure

import (
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		log    bool
		lo, hi float64
		want   string
	}{
		{false, 0, 1, "0 0.2 0.4 0.6 0.8 1"},
		{false, 0, 100000, "0 20000 40000 60000 80000 100000"},
		{false, 5, 5, "4.6 4.8 5 5.2 5.4"},
		{false, 0, 0, "-1 -0.5 0 0.5 1"},
		{false, 1000.001, 1000.003, "1000.001 1000.0015 1000.002 1000.0025 1000.003"},
		{false, -1.7e308, 1.7e308, "-1e308 0 1e308"},
		{true, 1e-4, 10, "1e-4 1e-3 0.01 0.1 1 10"},
		{true, 1e-30, 1, "1e-30 1e-25 1e-20 1e-15 1e-10 1e-5 1"},
		{true, 2, 50, "2 5 10 20 50"},
		{true, 3, 6, "3 3.5 4 4.5 5 5.5 6"},
	} {
		axis := Axis{Log: c.log}
		var labels []string
		for _, tick := range axis.rulerFor(Interval{axis.coordinate(c.lo), axis.coordinate(c.hi)}).ticks() {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(strings.Fields(strings.Join(labels, " ")), " "); got != c.want {
			t.Errorf("from %v to %v: got %q, want %q", c.lo, c.hi, got, c.want)
		}
	}
}

func TestIterationsHaveWholeTicks(t *testing.T) {
	for points, want := range map[int]string{1: "1", 2: "1 2", 4: "1 2 3 4", 2_000_000: "0 500000 1e6 1.5e6 2e6"} {
		_, x, _, _ := Chart{Lines: []Line{{Y: make([]float64, points), First: 1}}}.traces()
		var labels []string
		for _, tick := range x.ticks() {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%d points: got %q, want %q", points, got, want)
		}
	}
}

func TestALongLabelKeepsBothEnds(t *testing.T) {
	if got, want := abridged("residual of λ "+strings.Repeat("-", 50)+" 63"), "residual of λ ------…----------------- 63"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The race detector judges this one too.
func TestFiguresCanBeDrawnAtOnce(t *testing.T) {
	panel := Panel{Caption: "A", Picture: image.NewGray(image.Rect(0, 0, 20, 20))}
	for _, f := range []Figure{Chart{Title: "T", Lines: []Line{{Label: "a", Y: []float64{1, 2}}}}, Gallery{Panels: []Panel{panel, panel}}} {
		var drawing sync.WaitGroup
		var pictures [4][]byte
		for i := range pictures {
			drawing.Go(func() { pictures[i] = f.Bundle(false)["image/png"].([]byte) })
		}
		drawing.Wait()
		if len(slices.CompactFunc(pictures[:], slices.Equal)) != 1 {
			t.Errorf("the pictures of a %T differ", f)
		}
	}
}

func TestAnyNumbersGiveAWellFormedChart(t *testing.T) {
	awkward := []float64{0, 1, 1 + 1e-15, -3, 5e-324, 1e-310, 1e300, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		line := Line{Label: OneLine("<&>\x00\xff\ufffe\uffff")}
		for range random.IntN(4) {
			line.X, line.Y = append(line.X, awkward[random.IntN(len(awkward))]), append(line.Y, awkward[random.IntN(len(awkward))])
		}
		c := Chart{X: Axis{Log: random.IntN(2) == 0}, Y: Axis{Log: random.IntN(2) == 0}, Lines: []Line{line}}
		if random.IntN(4) == 0 {
			c.Y.Limits = &Interval{1, float64(1 + random.IntN(2))}
		}
		c.Lines[0].Filled, c.Lines[0].Style = random.IntN(3) == 0, []Style{{}, Dots, {dashes: "--", marker: "x"}}[random.IntN(3)]
		if random.IntN(30) == 0 {
			c.Bundle(false)
		}
		svg := c.Bundle(true)["image/svg+xml"].(string)
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || regexp.MustCompile(`NaN|Inf`).MatchString(strings.ReplaceAll(svg, "NaN or Inf", "")) {
			t.Fatalf("%+v gave %v and\n%s", c, err, svg)
		}
	}
}

func TestALongLineKeepsItsSpikesAndGaps(t *testing.T) {
	values := make([]float64, 1_000_000)
	values[123_456], values[654_321], values[500_001] = 9, -9, math.NaN()
	traces, _, _, _ := Chart{Lines: []Line{{Y: values}}}.traces()
	kept := traces[0].outline()
	for _, want := range []int{0, 123_456, 500_001, 654_321, 999_999} {
		if !slices.Contains(kept, want) || len(kept) > 5*buckets {
			t.Errorf("kept %d points, and want few, with point %d", len(kept), want)
		}
	}
}

func TestStyles(t *testing.T) {
	for format, want := range map[string]Style{
		"":         {},
		"r--":      {colour: letterColours["r"], dashes: "--"},
		"-.":       {dashes: "-."},
		".-":       {dashes: "-", marker: "."},
		"oC1":      {colour: lineColours[1], marker: "o"},
		"#0080ff:": {colour: color.NRGBA{G: 0x80, B: 0xff, A: 0xff}, dashes: ":"},
	} {
		if got, err := ParseStyle(Style{}, format); got != want || err != nil {
			t.Errorf("%q: got %v and %v, want %v", format, got, err, want)
		}
	}
	for _, format := range []string{"rb", "---", "ox", "red", "#12", "loss"} {
		if _, err := ParseStyle(Style{}, format); err == nil {
			t.Errorf("%q was taken for a style", format)
		}
	}
}

func TestAScatterPlotIsBoundedByItsArea(t *testing.T) {
	random, line := rand.New(rand.NewPCG(3, 4)), Line{Style: Dots}
	for range 300_000 {
		line.X, line.Y = append(line.X, random.Float64()), append(line.Y, random.Float64())
	}
	svg := Chart{Lines: []Line{line}, Size: image.Pt(200, 200)}.Bundle(true)["image/svg+xml"].(string)
	if dots := strings.Count(svg, "<path"); dots < 1000 || dots > 200*200/4 {
		t.Errorf("drew %d dots", dots)
	}
}
