package display

import (
	"errors"
	"fmt"
	"image"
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
	size   image.Point // in pixels

	colormap string
	colorbar bool
	logNorm  bool
	axes     bool
	maxSide  int // if less than figure.MaxSide

	label string
	x, y  figure.Axis
	bins  int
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

func (s settings) checkForImage(caller string, channels int, shape []int) {
	switch {
	case s.label != "" || s.x.Log || s.y.Log || s.bins != 0:
		panic(misuse(caller, "Label, Bins, LogX and LogY are for plots; an image takes a Title, and LogNorm"))
	case channels > 1 && s.colormap != "":
		panic(misuse(caller, "shape %v is RGB, so the colour map %q cannot apply", shape, s.colormap))
	case s.logNorm && s.limits != nil && s.limits.Lo <= 0:
		panic(misuse(caller, "a log scale cannot run from %v", s.limits))
	}
}

// chart returns the axes that the settings describe, without lines.
func (s settings) chart(caller string) figure.Chart {
	if s.colormap != "" || s.colorbar || s.logNorm || s.axes {
		panic(misuse(caller, "Axes, LogNorm, Colormap and Colorbar are for images"))
	}
	if s.bins != 0 {
		panic(misuse(caller, "Bins is for Hist"))
	}
	if s.y.Limits = s.limits; s.y.Log && s.limits != nil && s.limits.Lo <= 0 {
		panic(misuse(caller, "a log axis cannot run from %v", s.limits))
	}
	return figure.Chart{Title: s.title, X: s.x, Y: s.y, Size: s.size}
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

// LogNorm spaces an image's colours by the logarithms of its values, from the least positive one.
// Values that are not positive get the first colour, and a note counts them.
func LogNorm() Option { return func(s *settings) { s.logNorm = true } }

// Axes numbers an image's rows and columns, from 0 at the top left. [XLabel] and [YLabel] imply it.
func Axes() Option { return func(s *settings) { s.axes = true } }

// FigSize sets a figure's size in inches, of 96 pixels each. A plot is 7 by 3.75 without it.
// Images keep their proportions, and are scaled to fit.
func FigSize(width, height float64) Option {
	const least, most = 1.5, 40
	if !(min(width, height) >= least && max(width, height) <= most) {
		panic(misuse("FigSize", "want %v to %v inches each way, at %d pixels an inch, got %v by %v", least, most, figure.PixelsPerInch, width, height))
	}
	size := image.Pt(int(width*figure.PixelsPerInch+0.5), int(height*figure.PixelsPerInch+0.5))
	return func(s *settings) { s.size = size }
}

// Bins sets how many bins a histogram has.
func Bins(count int) Option {
	if count < 1 || count > mostBins {
		panic(misuse("Bins", "want 1 to %d, got %d", mostBins, count))
	}
	return func(s *settings) { s.bins = count }
}

// Range sets the values that get an image's first and last colour. Those beyond them get the same.
// For a plot, it sets the ends of the y axis, and for a histogram those of the bins.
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

// XLabel names a plot's x axis, or an image's columns.
func XLabel(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.x.Label = text }
}

// YLabel names a plot's y axis, or an image's rows.
func YLabel(text string) Option {
	text = figure.OneLine(text)
	return func(s *settings) { s.y.Label = text }
}

// LogX makes a plot's x axis logarithmic.
func LogX() Option { return func(s *settings) { s.x.Log = true } }

// LogY makes a plot's y axis logarithmic.
func LogY() Option { return func(s *settings) { s.y.Log = true } }
