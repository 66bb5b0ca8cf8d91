package display

import (
	"slices"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/tensor"
)

// A View is a picture that is replaced in place. It appears where it is first given something to show.
//
// It keeps its latest arguments until they have been drawn or replaced, but computes them only to draw
// them. So an argument such as x.Sub(truth).Abs() costs no arithmetic in the iterations that are skipped.
type View struct {
	common settings
	state  engine.Local[viewState]
}

type viewState struct {
	output  output
	scene   scene // nil once it has been read
	sources []*source
	copies  [][]float64 // of the scene's Go slices, reused from call to call
}

// liveSide makes a large image four times as quick to draw as Image does, and so redrawn four times as often.
const liveSide = 512

// Live returns a view whose pictures all have the options. Its images are averaged down to at most 512 pixels a side.
//
//	view := display.Live(display.Title("Estimate"))
//	for range 1000 {
//		x = step(x)
//		view.Image(x)
//	}
func Live(options ...Option) *View {
	return &View{common: settings{maxSide: liveSide}.with(options...)}
}

// Image shows what [Image] would, in place of the view's last picture.
func (v *View) Image(t *tensor.Tensor, options ...Option) {
	v.show(oneImage("View.Image", t, v.common.with(options...)))
}

// Images shows what [Images] would, in place of the view's last picture.
func (v *View) Images(items ...any) { v.show(severalImages("View.Images", v.common, items)) }

// Plot shows what [Plot] would, in place of the view's last picture. It copies Go slices at every
// call, so [Curves] is better for a history that grows.
func (v *View) Plot(items ...any) { v.show(plotOf("View.Plot", v.common, figure.Style{}, items)) }

func (v *View) show(s scene) {
	sources := s.sources()
	for _, source := range sources { // before any is kept
		if source.tensor != nil {
			checkUsable(source.tensor)
		}
	}
	state := v.own()
	currentScreen().update(&state.output, state, func() { state.keep(s, sources) })
}

// own copies nothing, since each picture replaces the last.
func (v *View) own() *viewState { return v.state.Get(func(_, _ *viewState) {}) }

func (v *viewState) keep(s scene, sources []*source) {
	v.release()
	v.scene, v.sources = s, sources
	copied := 0
	for _, source := range sources {
		if source.tensor != nil {
			source.tensor = tensorOf(engine.Watch(cast.Value(source.tensor)))
		} else if source.numbers != nil {
			v.copies = slices.Grow(v.copies, 1)[:max(len(v.copies), copied+1)]
			v.copies[copied] = append(v.copies[copied][:0], source.numbers...)
			source.numbers = v.copies[copied]
			copied++
		}
	}
}

func checkUsable(t *tensor.Tensor) {
	if err := cast.Value(t).Status().Err; err != nil {
		panic(err)
	}
}

func (v *viewState) onDevice() bool {
	return slices.ContainsFunc(v.sources, func(s *source) bool { return s.tensor != nil })
}

func (*viewState) receive() {}

func (v *viewState) read() figure.Figure {
	defer v.release()
	return v.scene.read()
}

func (v *viewState) release() {
	for _, source := range v.sources {
		if source.tensor != nil {
			engine.Release(cast.Value(source.tensor))
		}
	}
	v.scene, v.sources = nil, nil
}
