package display

import (
	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

// A scene is a picture whose arguments have been checked, and not yet read.
type scene interface {
	// sources lists the places that refer to the arguments.
	sources() []*source
	read() figure.Figure
}

// A source is a tensor, numbers from the host, or neither.
type source struct {
	tensor  *tensor.Tensor
	numbers []float64
}

func show(s scene) {
	flush()
	f := readAside(s.read)
	currentScreen().show(func() screen.Bundle { return f.Bundle(false) })
}

// flush computes what the caller has pending, in the kernels that it would have had without us.
func flush() {
	if err := engine.Flush(); err != nil {
		panic(err)
	}
}

// aside reads tensors so that a failure of ours does not undo the caller's assignments.
func aside(read func() figure.Figure) (f figure.Figure, failure any) {
	failure = engine.Aside(func() { f = read() })
	return f, failure
}

// readAside is aside for a picture that was asked for now, so that its failure is the caller's.
func readAside(read func() figure.Figure) figure.Figure {
	f, failure := aside(read)
	if failure != nil {
		panic(failure)
	}
	return f
}

var tensorOf = cast.Tensor[tensor.Tensor]

// Show shows a gonum *plot.Plot, an image.Image or the state of a live display, as it would be shown at the end of a cell.
func Show(picture any) {
	currentScreen().show(func() screen.Bundle {
		b, err := figure.Of(picture)
		if err != nil {
			panic(misuse("Show", "%v", err))
		}
		if b == nil {
			panic(misuse("Show", "want a *plot.Plot or an image.Image with pixels, got %T; Image and Plot show tensors", picture))
		}
		return b
	})
}
