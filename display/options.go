package display

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Option changes how a picture is shown. Of two of a kind, the later one counts.
type Option func(*settings)

// settings holds what the options have set, and zeros for the rest.
type settings struct {
	title    string
	colormap string
	limits   *interval
}

func settingsOf(options []Option) settings {
	var s settings
	for _, apply := range options {
		if apply == nil {
			panic(errors.New("display: an option is nil"))
		}
		apply(&s)
	}
	return s
}

// Title puts a line of text above the picture.
func Title(text string) Option {
	return func(s *settings) { s.title = oneLine(text) }
}

// Colormap picks the colours of an H×W image: "gray" (the default), "viridis", "magma" or "inferno".
func Colormap(name string) Option {
	if _, ok := colormaps[name]; !ok {
		known := strings.Join(slices.Sorted(maps.Keys(colormaps)), ", ")
		panic(fmt.Errorf("display.Colormap: %q is not one of %s", name, known))
	}
	return func(s *settings) { s.colormap = name }
}

// Range sets the values that get the first and the last colour. Those beyond them get the same.
func Range(lo, hi float64) Option {
	if !finite(lo) || !finite(hi) || lo > hi {
		panic(fmt.Errorf("display.Range: want finite limits with the lower first, got %v and %v", lo, hi))
	}
	return func(s *settings) { s.limits = &interval{lo, hi} }
}
