package display_test

import (
	"math"
	"strings"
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

func TestHistogramsCount(t *testing.T) {
	nan, bins := math.NaN(), display.Bins
	for want, items := range map[string][]any{
		"2 bins from 0 to 4: (5 values, the tallest bin has 3 from 2 to 4)":         {row(0, 1, 2, 3, 4), bins(2)},
		"3 bins from 6.5 to 9.5: (3 values, the tallest bin has 2 from 8.5 to 9.5)": {tensor.FromSlice([]uint8{7, 9, 9}, 3)},
		"256 bins from -0.5 to 65535.5: (2 values":                                  {[]uint16{0, 65535}},
		"64 bins from 0 to 1: (3 values, the tallest bin has 1 from 0 to 0.015625)": {row(0, 0.5, 1)},
		"has 2 from 0.3 to 0.4)": {row(0, 0.30000000000000004, 0.35, 1), bins(10)},
		"has 2 from 10 to 100); 1 of 5 left out: NaN or Inf, or not positive":        {row(0, 1, 10, 20, 1000), bins(3), display.LogX()},
		"has 1 from 0 to 1); 2 of 3 left out: NaN or Inf, or beyond the range":       {row(nan, 1, 5), bins(1), display.Range(0, 1)},
		"1 of 1 left out: NaN or Inf":                                                {row(nan), display.LogY()},
		"(0 values":                                                                  {tensor.Zeros(0, 3)},
		"from -1e+308 to 1e+308: (3 values, the tallest bin has 2 from 0 to 1e+308)": {row(-1e308, 1, 1e308), bins(2)},
		"from 0 to 9: a (1 values, the tallest bin has 1 from 0 to 4.5), (1 values, the tallest bin has 1 from 4.5 to 9)": {
			row(0), display.Label("a"), "r", row(9), bins(2),
		},
		"the tallest bin has 1100000 from 0 to 0.5": {tensor.Cat(0, tensor.Ones(5), tensor.Zeros(1_100_000)), bins(2)},
	} {
		if text := capture(t, func() { display.Hist(items...) })["text/plain"].(string); !strings.Contains(text, want) {
			t.Errorf("got %q, want it to have %q", text, want)
		}
	}
}

func TestTheShapesOfAStack(t *testing.T) {
	for want, x := range map[string]*tensor.Tensor{
		"12 of 30 slices: [30 2 2] Int64 volume, shown from 0 to 119":    tensor.Arange(120).To(tensor.Int64).Reshape(30, 2, 2),
		"2 of 2 slices: [2 5 5 3] Uint8 volume":                          tensor.Uint8.Zeros(2, 5, 5, 3),
		"2 of 2 slices: [1 1 2 5 5] Complex64 volume, shown from 0 to 5": tensor.Complex64.Full(3+4i, 1, 1, 2, 5, 5).Mul(tensor.Eye(5)),
		"2 of 2 slices: [2 1 5 5] Bool volume":                           tensor.Bool.Zeros(2, 1, 5, 5),
		"1 of 1 slices: [1 1 4] Float64 volume, shown from 2 to 3":       row(math.NaN(), 2, 3, math.Inf(1)).Reshape(1, 1, 4),
		"1 of 1 slices: [1 1 1 1] Float64 volume":                        row(math.NaN()).Reshape(1, 1, 1, 1),
	} {
		if got := capture(t, func() { display.Stack(x) })["text/plain"]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
