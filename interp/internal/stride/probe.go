package stride

import (
	"math"

	"gokernel/interp/internal/source"
)

// A Probe is a place in the code that tells the running loops of something.
type Probe struct {
	Kind Kind
	At   source.Position
	// Ends is the loop that a Comparison can end, or nil, and Exit is the way out.
	Ends *Probe
	Exit Exit
	// OfLength marks a Comparison of a length, which a skip may not move.
	OfLength bool
}

// Kind says what a probe's value is.
type Kind uint8

// The kinds of probe.
const (
	Header     Kind = iota // none: it names a loop
	Comparison             // the difference of the two sides
	Division               // the dividend
	Element                // the index, or the distance to the first element that is not like this one
	Outside                // none: the code hears from a file, a channel or a goroutine
	Counter                // an integer that is carried from one iteration to the next
	Amount                 // likewise a float or the length of a slice, which may move as it likes
)

// An Exit is a way out of a loop. One whose count is unknown is ended by the highest that it has.
type Exit uint8

// The ways out.
const (
	Fatal       Exit = iota // it panics, or tests for NaN
	OnError                 // it tests for nil
	Plain                   // any other condition
	Convergence             // it depends on tensor values
	Exhaustion              // a map, a string or a channel has no more, which is waited for
)

// A Sample is what a probe has seen.
type Sample struct {
	Value   float64
	Divisor float64 // of a Division
	Unlike  bool    // an Element's next one differs, so its Value is the index
}

// A trend is a probe's first value in each of three windows.
type trend [3]float64

func (t trend) slope() float64 { return t[2] - t[1] }

// even allows for the rounding of a sum of floats.
func (t trend) even() bool { return math.Abs(t[1]-t[0]-t.slope()) <= 1e-10*math.Abs(t.slope()) }

// never is more iterations than any loop has.
const never = 1 << 53

// untilZero counts the windows from the last to the first in which a moving value has reached zero.
// It is 0 if that happened within the three.
func (t trend) untilZero() int64 {
	switch {
	case t[0]*t[2] <= 0:
		return 0
	case t[2]*t.slope() > 0:
		return never
	}
	return int64(min(math.Ceil(-t[2]/t.slope()), never))
}

// untilWrap is untilZero for a change of the quotient.
func (t trend) untilWrap(divisor float64) int64 {
	floor := math.Floor(t[2]/divisor) * divisor
	if t.slope() > 0 && t[0] >= floor {
		return trend{t[0] - floor - divisor, t[1] - floor - divisor, t[2] - floor - divisor}.untilZero()
	}
	if t.slope() < 0 && t[0] < floor+divisor {
		return trend{t[0] - floor + 1, t[1] - floor + 1, t[2] - floor + 1}.untilZero()
	}
	return 0
}

// period is the number of windows after which a remainder recurs.
func (t trend) period(divisor float64) int64 {
	a, b := int64(math.Abs(t.slope())), int64(divisor)
	if float64(a) != math.Abs(t.slope()) {
		return never
	}
	for b != 0 {
		a, b = b, a%b
	}
	return int64(divisor) / a
}
