package display

import (
	"unsafe"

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
	f, err := aside(s.read)
	if err != nil {
		panic(err)
	}
	if !engine.Rehearsing() {
		screen.Show(f.Bundle(false))
	}
}

// flush computes what the caller has pending, in the kernels that it would have had without us.
func flush() {
	if err := engine.Flush(); err != nil {
		panic(err)
	}
}

// aside reads tensors on a goroutine of its own. The engine counts a failure against the goroutine that
// met it, and one of ours must not undo the caller's assignments.
func aside(read func() figure.Figure) (f figure.Figure, failure any) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { failure = recover() }()
		tensor.Scope(func() *tensor.Tensor {
			pool, _ := engine.OpenPool(nil) // the Scope's
			defer pool.Showing()()
			f = read()
			return nil
		})
	}()
	<-done
	return f, failure
}

func valueOf(t *tensor.Tensor) *engine.Value  { return (*engine.Value)(unsafe.Pointer(t)) }
func tensorOf(v *engine.Value) *tensor.Tensor { return (*tensor.Tensor)(unsafe.Pointer(v)) }

// Show shows a gonum *plot.Plot or an image.Image, as it would be shown at the end of a cell.
func Show(picture any) {
	if engine.Rehearsing() {
		return
	}
	b, err := figure.Of(picture)
	if err != nil {
		panic(misuse("Show", "%v", err))
	}
	if b == nil {
		panic(misuse("Show", "want a *plot.Plot or an image.Image with pixels, got %T; Image and Plot show tensors", picture))
	}
	screen.Show(b)
}
