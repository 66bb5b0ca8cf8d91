package display

import (
	"fmt"
	"math"
	"slices"
	"weak"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/frontend/widget"
	"gokernel/tensor"
)

// A montage is two rows of small slices, about as wide as a notebook.
const montageColumns, montageSide = 6, 160

// Stack shows a D×H×W volume, or D×H×W×3 or ×4 in colour, one slice at a time, with a slider and a choice of axis.
// Below that comes a montage of up to 12 slices along the first axis, which is what a saved notebook keeps.
// The options are those of [Image]. All slices share the range of the whole volume, unless [Range] sets one.
//
// Stack does not keep the volume. Its slider works for as long as a variable does, so write
//
//	magnitude := x.Abs()
//	display.Stack(magnitude)
func Stack(volume *tensor.Tensor, options ...Option) {
	s := &stack{settings: settings{}.with(options...)}
	s.check(volume)
	flush()
	montage := readAside(func() figure.Figure {
		if s.limits == nil && (s.channels == 1 || volume.DType() != tensor.Uint8) {
			s.limits = rangeOf(volume, s.logNorm)
		}
		return s.montage(volume)
	})
	s.volume = weak.Make(cast.Value(volume))
	currentScreen().showPanel(widget.Panel{
		Controls: []widget.Control{
			{Kind: widget.Dropdown, Label: "axis", Hi: 2, Options: []string{"0", "1", "2"}},
			{Kind: widget.IntSlider, Label: "slice", Value: float64(s.shape[0] / 2), Hi: float64(s.shape[0] - 1)},
		},
		Run: s.showSlice, Adjust: s.fitSlider, Expired: s.expired,
	})
	currentScreen().show(func() screen.Bundle { return montage.Bundle(false) })
}

type stack struct {
	settings
	volume   weak.Pointer[engine.Value] // and no count, so that the notebook alone decides how long it lives
	shape    [3]int
	channels int
	axis     int // that the slider runs along
}

func (s *stack) check(volume *tensor.Tensor) {
	if !cast.Value(volume).Valid() {
		panic(misuse("Stack", "the tensor is nil"))
	}
	axes := volume.Shape()
	for len(axes) > 4 && axes[0] == 1 {
		axes = axes[1:]
	}
	switch {
	case slices.Contains(axes, 0):
		panic(misuse("Stack", "shape %v has no pixels", volume.Shape()))
	case len(axes) == 3:
		s.shape, s.channels = [3]int(axes), 1
	case len(axes) == 4 && slices.Contains([]int{1, 3, 4}, axes[3]):
		s.shape, s.channels = [3]int(axes), axes[3]
	case len(axes) == 4 && axes[0] == 1:
		s.shape, s.channels = [3]int(axes[1:]), 1
	case len(axes) == 4 && axes[1] == 1: // a batch of grey images
		s.shape, s.channels = [3]int{axes[0], axes[2], axes[3]}, 1
	default:
		panic(misuse("Stack", "want shape [D H W], [D H W 3] or [D H W 4], got %v", volume.Shape()))
	}
	s.checkForImage("Stack", s.channels, volume.Shape())
}

// rangeOf spans the finite values, or the positive ones among them. It is nil unless two of them differ,
// so that each slice says that it is constant.
func rangeOf(x *tensor.Tensor, positive bool) *figure.Interval {
	if x.DType().IsComplex() {
		x = x.Abs()
	} else if x.DType() != tensor.Float64 {
		x = x.To(tensor.Float32)
	}
	shown := x.IsFinite()
	if positive {
		shown = shown.And(x.Greater(0))
	}
	ends := tensor.Stack(0, tensor.Where(shown, x, math.Inf(1)).Min(), tensor.Where(shown, x, math.Inf(-1)).Max()).Float64s()
	if ends[0] < ends[1] {
		return &figure.Interval{Lo: ends[0], Hi: ends[1]}
	}
	return nil
}

func (s *stack) slice(volume *tensor.Tensor, axis, index int, look settings) picture {
	indices := []tensor.Index{tensor.All, tensor.All, tensor.All}
	indices[axis] = tensor.At(index)
	sides := slices.Delete(slices.Clone(s.shape[:]), axis, axis+1)
	t := volume.Reshape(s.shape[0], s.shape[1], s.shape[2], s.channels).Slice(indices...)
	if s.channels == 1 {
		t = t.Reshape(sides...)
	}
	return picture{source: source{tensor: t}, settings: look, height: sides[0], width: sides[1], channels: s.channels}
}

func (s *stack) montage(volume *tensor.Tensor) figure.Figure {
	depth := s.shape[0]
	count := min(depth, 2*montageColumns)
	g := &gallery{title: qualified(s.title, fmt.Sprintf("%d of %d slices", count, depth)), mostColumns: montageColumns}
	description := fmt.Sprintf("%s: %v %v volume", g.title, volume.Shape(), volume.DType())
	if s.limits != nil {
		description += fmt.Sprint(", shown from ", s.limits)
	}
	if volume.DType().IsComplex() {
		volume, g.title = volume.Abs(), g.title+", magnitude"
	}
	for i := range count {
		index := i * (depth - 1) / max(count-1, 1)
		look := settings{title: fmt.Sprint(index), limits: s.limits, colormap: s.colormap, logNorm: s.logNorm, maxSide: montageSide}
		g.images = append(g.images, s.slice(volume, 0, index, look))
	}
	return described{g.read(), description}
}

// A described figure has its own line for a console.
type described struct {
	figure.Figure
	text string
}

func (d described) Bundle(draft bool) screen.Bundle {
	b := d.Figure.Bundle(draft)
	b["text/plain"] = d.text
	return b
}

// fitSlider goes to the middle of an axis that has just been chosen.
func (s *stack) fitSlider(controls []widget.Control) {
	if axis := int(controls[0].Value); axis != s.axis {
		s.axis, controls[1].Value, controls[1].Hi = axis, float64(s.shape[axis]/2), float64(s.shape[axis]-1)
	}
}

func (s *stack) showSlice(controls []widget.Control) {
	volume := s.volume.Value()
	if volume == nil {
		return // and the panel expires
	}
	axis, index, look := int(controls[0].Value), int(controls[1].Value), s.settings
	look.title = qualified(s.title, fmt.Sprintf("slice %d along axis %d", index, axis))
	f := readAside(func() figure.Figure {
		return (&gallery{images: []picture{s.slice(tensorOf(volume), axis, index, look)}}).read()
	})
	currentScreen().show(func() screen.Bundle { return f.Bundle(true) })
}

func (s *stack) expired() string {
	if volume := s.volume.Value(); volume != nil && volume.Status().Err == nil {
		return ""
	}
	return "There is no slider, since no variable has this volume now. Put it in one, and call display.Stack on that."
}
