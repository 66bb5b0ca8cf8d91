package display

import (
	"fmt"
	"math"
)

// An interval is a range of values, with both ends included.
type interval struct{ lo, hi float64 }

// extent returns the range of the finite values, and how many values are not.
func extent(values []float64) (span interval, notFinite int) {
	span = interval{math.Inf(1), math.Inf(-1)}
	for _, v := range values {
		if finite(v) {
			span = interval{min(span.lo, v), max(span.hi, v)}
		} else {
			notFinite++
		}
	}
	if notFinite == len(values) {
		return interval{}, notFinite
	}
	return span, notFinite
}

// level places v, which is not NaN, on a scale from 0 to 255.
func (r interval) level(v float64) uint8 {
	switch {
	case v <= r.lo:
		return 0
	case v >= r.hi:
		return 255
	}
	// Halving keeps the differences from overflowing.
	return uint8(math.Round((v/2 - r.lo/2) / (r.hi/2 - r.lo/2) * 255))
}

func (r interval) String() string { return fmt.Sprintf("%.6g to %.6g", r.lo, r.hi) }

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
