package display

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
)

// An Option changes how a picture is shown. Of two of a kind, the later one counts.
type Option func(*settings)

// settings holds what the options have set, and zeros for the rest.
type settings struct {
	title  string
	limits *figure.Interval

	colormap string
	colorbar bool
	maxSide  int // if less than figure.MaxSide

	label string
	x, y  figure.Axis
}

// with returns s as the options change it.
func (s settings) with(options ...Option) settings {
	if len(options) == 0 { // which spares a loop's every call an allocation
		return s
	}
	changed := new(s)
	for _, apply := range options {
		if apply == nil {
			panic(errors.New("display: an option is nil"))
		}
		apply(changed)
	}
	return *changed
}

func (s settings) checkForImage(caller string) {
	if s.label != "" || s.x != (figure.Axis{}) || s.y != (figure.Axis{}) {
		panic(misuse(caller, "Label, XLabel, YLabel, LogX and LogY are for plots; an image takes a Title"))
	}
}

// chart returns the axes that the settings describe, without lines.
func (s settings) chart(caller string) figure.Chart {
	if s.colormap != "" || s.colorbar {
		panic(misuse(caller, "Colormap and Colorbar are for images"))
	}
	if s.y.Limits = s.limits; s.y.Log && s.limits != nil && s.limits.Lo <= 0 {
		panic(misuse(caller, "a log axis cannot run from %v", s.limits))
	}
	return figure.Chart{Title: s.title, X: s.x, Y: s.y}
}

func misuse(caller, format string, args ...any) error {
	return fmt.Errorf("display.%s: %s", caller, fmt.Sprintf(format, args...))
}

// Title puts a line of text above a picture or a plot, or before a progress bar.
func Title(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.title = text }
}

// Colormap picks the colours of an H×W image: "gray" (the default), "viridis", "magma", "inferno",
// "coolwarm" for signed values, or "phase" for angles.
func Colormap(name string) Option {
	if _, ok := figure.Colormaps[name]; !ok {
		panic(misuse("Colormap", "%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(figure.Colormaps)), ", ")))
	}
	return func(s *settings) { s.colormap = name }
}

// Colorbar shows, below an image that is not RGB, which values its colours stand for.
func Colorbar() Option { return func(s *settings) { s.colorbar = true } }

// Range sets the values that get an image's first and last colour. Those beyond them get the same.
// For a plot, it sets the ends of the y axis.
func Range(lo, hi float64) Option {
	hi = engine.Assume(hi, max(engine.Assume(lo, 1), 1))
	lo = engine.Assume(lo, hi)
	if !figure.Finite(lo) || !figure.Finite(hi) || lo > hi {
		panic(misuse("Range", "want finite limits with the lower first, got %v and %v", lo, hi))
	}
	return func(s *settings) { s.limits = &figure.Interval{Lo: lo, Hi: hi} }
}

// Label names the line before it in a plot's legend.
func Label(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.label = text }
}

// XLabel names a plot's x axis.
func XLabel(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.x.Label = text }
}

// YLabel names a plot's y axis.
func YLabel(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.y.Label = text }
}

// LogX makes a plot's x axis logarithmic.
func LogX() Option { return func(s *settings) { s.x.Log = true } }

// LogY makes a plot's y axis logarithmic.
func LogY() Option { return func(s *settings) { s.y.Log = true } }
