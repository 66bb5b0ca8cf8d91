package display_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gokernel/display"
	"gokernel/tensor"
)

func TestMisuse(t *testing.T) {
	zeros := func(shape ...int) func() { return func() { display.Image(tensor.Zeros(shape...)) } }
	for want, misuse := range map[string]func(){
		"got []":                                     zeros(),
		"got [5]":                                    zeros(5),
		"got [1 3 4 5]":                              zeros(1, 3, 4, 5),
		"got [9 5 6]; Stack shows a volume":          zeros(9, 5, 6),
		"Stack: want shape [D H W]":                  func() { display.Stack(row(1)) },
		"Stack: shape [2 0 2] has no pixels":         func() { display.Stack(tensor.Zeros(2, 0, 2)) },
		"log scale cannot run from 0 to 1":           func() { display.Image(row(1), display.LogNorm(), display.Range(0, 1)) },
		"96 pixels an inch, got 800 by 600":          func() { display.FigSize(800, 600) },
		`"loss" is not a line style`:                 func() { display.Plot(row(1), "loss") },
		`"r" must follow its line`:                   func() { display.Scatter("r", row(1)) },
		"Bins is for Hist":                           func() { display.Plot(row(1), display.Bins(3)) },
		"want 1 to 10000, got 0":                     func() { display.Bins(0) },
		"nothing to count":                           func() { display.Hist(display.Bins(3)) },
		"want a function first, got int":             func() { display.Interact(1) },
		"got 1 for func()":                           func() { display.Interact(func() {}, display.Checkbox("a", true)) },
		"with no result":                             func() { display.Interact(func(bool) int { return 0 }, display.Checkbox("a", true)) },
		`"a" gives a bool, but its parameter is int`: func() { display.Interact(func(int) {}, display.Checkbox("a", true)) },
		"such as 0.5, but its parameter is int":      func() { display.Interact(func(int) {}, display.Slider("a", 0, 1, 0.5)) },
		"such as 300, but its parameter is uint8":    func() { display.Interact(func(uint8) {}, display.Slider("a", 0, 300, 0)) },
		"option 1, but its parameter is string":      func() { display.Interact(func(string) {}, display.Dropdown("a", 1)) },
		"a control is zero":                          func() { display.Interact(func(int) {}, display.Control{}) },
		"got 0, 1 and 2":                             func() { display.Slider("a", 0, 1, 2) },
		"log scale cannot start at 0":                func() { display.LogSlider("a", 0, 1, 1) },
		"1000 options, got 0":                        func() { display.Dropdown("a", []string{}) },
		"numbers, got *tensor.Tensor":                func() { display.Dropdown("a", row(1)) },
		"got [2 4 5 3]":                              zeros(2, 4, 5, 3),
		"shape [0 4] has no pixels":                  zeros(0, 4),
		"tensor is nil":                              func() { display.Image(nil) },
		"option is nil":                              func() { display.Image(row(1), nil) },
		"[2 2 3] is RGB":                             func() { display.Image(tensor.Zeros(2, 2, 3), display.Colormap("magma")) },
		`"jet" is not one of coolwarm, gray,`:        func() { display.Colormap("jet") },
		"got 2 and 1":                                func() { display.Range(2, 1) },
		"got NaN and 1":                              func() { display.Range(math.NaN(), 1) },
		"want tensors and options, got string":       func() { display.Images(row(1), "title") },
		"want 1 to 64 images, got 0":                 func() { display.Images(display.Title("none")) },
		"LogY are for plots":                         func() { display.Image(row(1), display.LogY()) },
		"Colorbar are for images":                    func() { display.Plot(row(1), display.Colorbar()) },
		"nothing to plot":                            func() { display.Plot() },
		"x is 2×1 and y has 3 points":                func() { display.Plot([]int{1, 2}, row(1, 2, 3)) },
		"got []string":                               func() { display.Plot([]string{"a"}) },
		"got <nil>":                                  func() { display.Plot(nil) },
		"Complex64[2] is not real":                   func() { display.Plot(tensor.Complex64.Zeros(2)) },
		"up to 64 lines, got [100 100]":              func() { display.Plot(tensor.Zeros(100, 100)) },
		`"a" must follow the line`:                   func() { display.Plot(display.Label("a"), row(1)) },
		"log axis cannot run from 0 to 1":            func() { display.Plot(row(1), display.LogY(), display.Range(0, 1)) },
		"Show: want a *plot.Plot":                    func() { display.Show(row(1)) },
		"View.Image: want shape":                     func() { display.Live().Image(tensor.Zeros(3)) },
		"not of shape [1 2]; reduce it":              func() { display.Curves().Add("a", row(1, 2)) },
		"one element, got complex128":                func() { display.Curves().Add("a", 1i) },
		"labels from Add":                            func() { display.Curves(display.Label("a")) },
		"0 or more, got -1":                          func() { display.Progress(-1) },
		"only option of a progress bar":              func() { display.Progress(1, display.LogY()) },
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("got error %v, want one with %q", err, want)
				}
			}()
			misuse()
		}()
	}
}
