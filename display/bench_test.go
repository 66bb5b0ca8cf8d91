package display_test

import (
	"fmt"
	"testing"

	"gokernel/display"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

func unwatched(b *testing.B) {
	screen.Connect(func(screen.Bundle) {})
	b.Cleanup(func() { screen.Connect(nil) })
	b.ReportAllocs()
}

func BenchmarkDrawing(b *testing.B) {
	for _, n := range []int{32, 512, 1024} {
		b.Run(fmt.Sprint("image", n), func(b *testing.B) {
			unwatched(b)
			for x := tensor.Rand(n, n); b.Loop(); {
				display.Image(x)
			}
		})
	}
	b.Run("plot", func(b *testing.B) {
		unwatched(b)
		for y := tensor.Rand(10000).Add(1).Log(); b.Loop(); {
			display.Plot(y)
		}
	})
}

func BenchmarkCalls(b *testing.B) {
	unwatched(b)
	x, bar, view, curves := tensor.Rand(8, 8), display.Progress(0), display.Live(), display.Curves()
	size := x.Sum()
	if err := engine.Flush(); err != nil {
		b.Fatal(err)
	}
	for name, call := range map[string]func(){
		"progress": bar.Step, "picture": func() { view.Image(x) }, "curve": func() { curves.Add("size", size) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			cell(func() {
				for range b.N {
					call()
				}
			})
		})
	}
}
