package display_test

import (
	"math"
	"testing"

	"gokernel/display"
	"gokernel/tensor"
)

func TestWhatPlotTakes(t *testing.T) {
	matrix, scalars := tensor.FromSlice([]int32{1, 2, 3, 4, 5, 6}, 3, 2), []*tensor.Tensor{row(7), row(8).Sum()}
	for want, items := range map[string][]any{
		"plot of 1 line: (2 points, first 1, last 2)":                                       {[]float32{1, 2}},
		"plot of 1 line: (3 points, first 4, last 6)":                                       {[3]uint8{1, 2, 3}, row(4, 5, 6)},
		"plot of 1 line: (2 points, first 7, last 8)":                                       {scalars},
		"plot of 1 line: (3 points, first 1, last 9); 2 points beyond the range":            {row(1, 5, 9), display.Range(4, 5)},
		"plot of 1 line: (0 points)":                                                        {[]float64(nil)},
		"T: plot of 2 lines: a (1 point, first 1, last 1), (1 point, first 2, last 2)":      {row(1), display.Label("a"), row(2), display.Title("T")},
		"plot of 2 lines: m 0 (3 points, first 1, last 5), m 1 (3 points, first 2, last 6)": {matrix, display.Label("m")},
		"plot of 2 lines: (1 point, first 2, last 2), (1 point, first 4, last 4)":           {row(1), row(2), row(3), row(4)},
		"plot of 1 line: (3 points, first 1, last +Inf); 2 points left out: NaN or Inf":     {row(1, math.NaN(), math.Inf(1))},
		"plot of 1 line: (3 points, first 1, last -1); 2 points left out: NaN or Inf, or not positive on a log axis": {
			row(1, 0, -1), display.LogY(),
		},
	} {
		b := capture(t, func() { display.Plot(items...) })
		if b["text/plain"] != want || b["image/png"] == nil {
			t.Errorf("got %q, want %q and a PNG", b["text/plain"], want)
		}
	}
}

func ExamplePlot() {
	display.Plot([]float64{1, 0.1, 0.01}, display.Label("residual"), display.LogY(), display.XLabel("iteration"))
	// Output: plot of 1 line: residual (3 points, first 1, last 0.01)
}
