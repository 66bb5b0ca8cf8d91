package figure

import (
	"encoding/base64"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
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

func TestAnyNumbersGiveAWellFormedChart(t *testing.T) {
	awkward := []float64{0, 1, 1 + 1e-15, -3, 5e-324, 1e-310, 1e300, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		line := Line{Label: "<&>"}
		for range random.IntN(4) {
			line.X, line.Y = append(line.X, awkward[random.IntN(len(awkward))]), append(line.Y, awkward[random.IntN(len(awkward))])
		}
		c := Chart{X: Axis{Log: random.IntN(2) == 0}, Y: Axis{Log: random.IntN(2) == 0}, Lines: []Line{line}}
		if random.IntN(4) == 0 {
			c.Y.Limits = &Interval{1, float64(1 + random.IntN(2))}
		}
		encoded := regexp.MustCompile(`base64,([^"]*)`).FindStringSubmatch(c.Bundle(random.IntN(30) > 0)["text/html"].(string))[1]
		svg, _ := base64.StdEncoding.DecodeString(encoded)
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(string(svg))); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || regexp.MustCompile(`NaN|Inf`).Match(svg) {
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
