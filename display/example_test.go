package display_test

import (
	"fmt"

	"gokernel/display"
	"gokernel/tensor"
)

// A notebook shows pictures. These examples are compiled programs, so they print a line for each.
func Example() {
	truth := tensor.Eye(8)
	blurred := truth.Add(truth.Roll(1, 0)).Div(2)
	display.Images(display.Range(0, 1), truth, display.Title("Truth"), blurred, display.Title("Blurred"))
	// Output: Truth: [8 8] Float32 image, range 0 to 1; Blurred: [8 8] Float32 image, range 0 to 0.5, shown from 0 to 1
}

func ExampleImage() {
	psf := tensor.FromSlice([]float32{0, 1, 0, 1, 4, 1, 0, 1, 0}, 3, 3)
	display.Image(psf, display.Title("PSF"), display.Colormap("magma"))
	// Output: PSF: [3 3] Float32 image, range 0 to 4
}

func ExampleLogNorm() {
	spectrum := tensor.FromSlice([]float32{0, 0.01, 1, 100}, 2, 2)
	display.Image(spectrum, display.LogNorm(), display.Colorbar(), display.Axes(), display.FigSize(4, 4))
	// Output: [2 2] Float32 image, range 0 to 100, shown from 0.01 to 100, on a log scale
}

func ExampleStack() {
	volume := tensor.Linspace(0, 1, 40*16*16).Reshape(40, 16, 16)
	display.Stack(volume, display.Title("Volume"), display.Colormap("viridis"))
	// Output: Volume, 12 of 40 slices: [40 16 16] Float32 volume, shown from 0 to 1
}

func ExamplePlot() {
	display.Plot([]float64{1, 0.1, 0.01}, "ro--", display.Label("residual"), display.LogY(), display.XLabel("iteration"))
	// Output: plot of 1 line: residual (3 points, first 1, last 0.01)
}

func ExampleScatter() {
	expected, measured := []float64{1, 2, 3}, []float64{1.1, 1.9, 3.2}
	display.Scatter(expected, measured, display.XLabel("expected"), display.YLabel("measured"))
	// Output: plot of 1 line: (3 points, first 1.1, last 3.2)
}

func ExampleHist() {
	counts := tensor.FromSlice([]uint8{3, 4, 4, 4, 5, 7}, 2, 3)
	display.Hist(counts, display.XLabel("photons"))
	// Output: histogram of 5 bins from 2.5 to 7.5: (6 values, the tallest bin has 3 from 3.5 to 4.5)
}

func ExampleInteract() {
	x := tensor.FromSlice([]float32{-2, -0.25, 0.25, 2}, 4)
	display.Interact(func(weight float64, positive bool, penalty string) {
		y := x.Div(1 + weight)
		if penalty == "L1" {
			y = x.Sub(x.Clamp(-weight, weight))
		}
		if positive {
			y = y.Maximum(0)
		}
		fmt.Println(y.Float64s())
	}, display.LogSlider("weight", 0.01, 10, 0.5), display.Checkbox("positive", true), display.Dropdown("penalty", "L1", "L2"))
	// Output: [0 0 0 1.5]
}

func ExampleLive() {
	view := display.Live(display.Title("Estimate"))
	view.Image(tensor.Eye(4)) // in every iteration
	// Output: Estimate: [4 4] Float32 image, range 0 to 1
}

func ExampleCurves() {
	curves := display.Curves(display.LogY())
	curves.Add("residual", tensor.Ones(4).Norm())
	fmt.Println(curves.Values("residual"))
	// Output:
	// plot of 1 line: residual (1 point, first 2, last 2)
	// [2]
}
