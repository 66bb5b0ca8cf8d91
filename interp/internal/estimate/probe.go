package estimate

import (
	"math"

	"gokernel/interp/internal/source"
)

// A probe is a place in the code that tells the running loops what it sees.
type probe struct {
	kind kind
	at   source.Position
	// ends is the header of the loop that a comparison can end, or nil, and exit is the way out.
	ends *probe
	exit exit
	// ofLength marks a comparison of a slice's length, which a skip may be unable to move.
	ofLength bool
}

// A kind says what a probe's value is.
type kind uint8

const (
	headerProbe     kind = iota // no value: it names a loop
	comparisonProbe             // the difference of the two sides
	divisionProbe               // the dividend
	elementProbe                // the index, or the distance to the first element that is not like this one
	opaqueProbe                 // a digest of what goes into a test that cannot be followed, such as one in compiled code
	outsideProbe                // no value: the code hears from a file, a channel, the clock or chance
	counterProbe                // an integer that is carried from one iteration to the next
	amountProbe                 // a carried float or slice, which may move unevenly without making the loop unforeseeable
)

// An exit is a way out of a loop. A loop whose count is unknown is ended by the last of these that it has.
type exit uint8

const (
	fatal       exit = iota // it panics, or tests for NaN
	onError                 // it tests for nil
	plain                   // any other condition
	convergence             // it depends on tensor values
	exhaustion              // a map, a string or a channel has no more; such a loop is run in full
)

// A sample is what a probe has seen once.
type sample struct {
	value   float64
	divisor float64 // of a division
	unlike  bool    // the next element differs from this one, so the value is the index
	last    bool    // the probe takes no more samples in this run of its inner loop, though it may be passed again
}

// A series is a probe's samples in one window. There are several if it is in an inner loop or a shared function.
type series struct {
	sample // the first, except that last is set if it is in any
	// These are the least and the greatest value, and the nearest to zero on each side. One that is missing is infinite.
	low, high, below, above float64
}

func newSeries(first sample) *series {
	s := &series{first, first.value, first.value, math.Inf(-1), math.Inf(1)}
	s.add(first)
	return s
}

func (s *series) add(next sample) {
	s.low, s.high, s.last = min(s.low, next.value), max(s.high, next.value), s.last || next.last
	if next.value < 0 {
		s.below = max(s.below, next.value)
	} else if next.value > 0 {
		s.above = min(s.above, next.value)
	}
}

// spread compares a probe's series in three windows. If its values move together, as m-i does for each m in
// a list of milestones, the nearest to zero are the next to change outcome, and until is their untilZero.
func spread(p *probe, a, b, c *series) (together bool, until int64) {
	if a.low == a.high && b.low == b.high && c.low == c.high || p.kind == elementProbe {
		return true, never
	}
	trends := []trend{{a.low, b.low, c.low}, {a.high, b.high, c.high}}
	if p.kind == comparisonProbe {
		trends = append(trends, trend{a.below, b.below, c.below}, trend{a.above, b.above, c.above})
	}
	slope := c.value - b.value
	together, until = true, never
	for _, t := range trends {
		switch {
		case t[0] == t[1] && t[1] == t[2]:
			together = together && (slope == 0 || math.IsInf(t[0], 0))
		case !t.even() || !(math.Abs(t.slope()-slope) <= 1e-10*math.Abs(slope)):
			together = false
		case p.kind == comparisonProbe:
			until = min(until, t.untilZero())
		}
	}
	return together, until
}

// A trend is one value of a probe in each of three windows.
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
