package figure

import (
	"fmt"
	"math"
)

// An Interval is a range of values, with both ends included.
type Interval struct{ Lo, Hi float64 }

// Extent returns the range of the finite values, and the number of NaN and infinite ones.
func Extent(values []float64) (span Interval, notFinite int) {
	span = Interval{math.Inf(1), math.Inf(-1)}
	for _, v := range values {
		if !Finite(v) {
			notFinite++
		} else if v < span.Lo || v > span.Hi {
			span = Interval{min(span.Lo, v), max(span.Hi, v)}
		}
	}
	if notFinite == len(values) {
		return Interval{}, notFinite
	}
	return span, notFinite
}

// level places v, which is not NaN, on a scale from 0 to 255.
func (r Interval) level(v float64) uint8 {
	switch {
	case v <= r.Lo:
		return 0
	case v >= r.Hi:
		return 255
	}
	return uint8(r.fraction(v)*255 + 0.5)
}

// fraction is 0 at Lo and 1 at Hi. Halving keeps the differences from overflowing.
func (r Interval) fraction(v float64) float64 { return (v/2 - r.Lo/2) / (r.Hi/2 - r.Lo/2) }

func (r Interval) String() string { return fmt.Sprintf("%.6g to %.6g", r.Lo, r.Hi) }

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
