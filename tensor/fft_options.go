package tensor

import (
	"cmp"
	"math"
	"slices"

	"gokernel/internal/compute/engine"
)

// FFTOption changes a Fourier transform. It is an FFTNorm, or comes from FFTAxes or FFTSize.
type FFTOption interface{ applyTo(*fftSettings) }

type fftSettings struct {
	norm          FFTNorm
	axes, lengths []int
}

// FFTNorm is the option that says which direction is scaled, as NumPy's norm does.
type FFTNorm uint8

// The normalisations, for a transform of n elements.
const (
	NormBackward FFTNorm = iota // the inverse is divided by n; the default
	NormOrtho                   // both directions are divided by √n
	NormForward                 // the forward transform is divided by n
)

func (n FFTNorm) applyTo(s *fftSettings) { s.norm = n }

type (
	fftAxes struct{ axes []int }
	fftSize struct{ lengths []int }
)

// FFTAxes transforms along the given axes instead of the last. A real transform halves the one that is given last.
func FFTAxes(axes ...int) FFTOption { return fftAxes{slices.Clone(axes)} }

// FFTSize first cuts the transformed axes, or adds zeros at their ends, to the given lengths: NumPy's n and s.
func FFTSize(lengths ...int) FFTOption { return fftSize{slices.Clone(lengths)} }

func (a fftAxes) applyTo(s *fftSettings) { s.axes = a.axes }
func (l fftSize) applyTo(s *fftSettings) { s.lengths = l.lengths }

// anyRank is the rank of an n-D transform: that of its options, or else of its input.
const anyRank = -1

// checkedSettings resolves the options of a transform of v. The axes are then all there, and not negative.
func checkedSettings(name string, v *engine.Value, rank int, options []FFTOption) (s fftSettings) {
	for _, option := range options {
		if option == nil {
			panic(misuse(name, "an option is nil"))
		}
		option.applyTo(&s)
	}
	if rank == anyRank {
		rank = cmp.Or(len(s.axes), len(s.lengths), len(v.Shape()), 1)
	}
	switch {
	case s.norm > NormForward:
		panic(misuse(name, "the normalisation must be NormBackward, NormOrtho or NormForward"))
	case len(s.axes) > 0 && len(s.axes) != rank, len(s.lengths) > 0 && len(s.lengths) != rank:
		panic(misuse(name, "the transform is over %d axes, and got the axes %v and the lengths %v", rank, s.axes, s.lengths))
	case rank > len(v.Shape()):
		panic(emptyTransform(name, v, rank))
	case len(s.axes) > 0:
		chosenAxes(name, v, s.axes)
	}
	axes := make([]int, rank)
	for i := range axes {
		if axes[i] = len(v.Shape()) - rank + i; len(s.axes) > 0 {
			axes[i] = checkedAxis(name, v, s.axes[i])
		}
	}
	s.axes = axes
	return s
}

func emptyTransform(name string, v *engine.Value, rank int) *Error {
	return misuse(name, "the transform needs %d axes that are not empty, and got %s", rank, describe(v))
}

// scale is the factor of a transform of n elements.
func (s fftSettings) scale(n int, inverse bool) float64 {
	switch {
	case s.norm == NormOrtho:
		return 1 / math.Sqrt(float64(n))
	case inverse == (s.norm == NormBackward):
		return 1 / float64(n)
	}
	return 1
}
