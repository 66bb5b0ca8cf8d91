package nn

import "math"

// A sample is the loss at some distance along a line, and its slope there.
type sample struct{ at, loss, slope float64 }

func (s sample) isFinite() bool { return !math.IsNaN(s.loss-s.loss) && !math.IsNaN(s.slope-s.slope) }

// A lineSearch looks for a point that meets the strong Wolfe conditions. It goes further until it has passed
// a minimum, and then closes in on that (Nocedal and Wright's algorithms 3.5 and 3.6).
type lineSearch struct {
	start sample
	// rounding is how far the loss can be trusted. Within that the slope decides.
	rounding float64

	best, bound sample // a minimum lies between them; the bound is infinitely far at first
	earlier     sample // the best before this one
}

const (
	leastDecrease = 1e-4 // of the loss, as a share of what the first slope promises
	mostSlope     = 0.9  // as a share of the first
	mostSamples   = 25
)

func newLineSearch(start sample, rounding float64) *lineSearch {
	return &lineSearch{start: start, rounding: rounding, best: start, bound: sample{at: math.Inf(1)}}
}

// add reports whether a sample is the best so far, and whether it is good enough.
func (l *lineSearch) add(s sample) (isBest, done bool) {
	ceiling := min(l.start.loss+leastDecrease*s.at*l.start.slope, l.best.loss) + l.rounding
	if !s.isFinite() || s.loss > ceiling {
		l.bound = s
		return false, false
	}
	if (s.slope > 0) == (l.bound.at > l.best.at) {
		l.bound = l.best
	}
	l.earlier, l.best = l.best, s
	return true, math.Abs(s.slope) <= -mostSlope*l.start.slope
}

// next gives the distance to try. It keeps away from those that have been tried.
func (l *lineSearch) next() float64 {
	if math.IsInf(l.bound.at, 1) {
		if growth := cubicMinimum(l.earlier, l.best) / l.best.at; growth > 1 {
			return l.best.at * min(max(growth, 1.1), 10)
		}
		return l.best.at * 10
	}
	width := l.bound.at - l.best.at
	share := (cubicMinimum(l.best, l.bound) - l.best.at) / width
	if math.IsNaN(share) {
		share = 0
	}
	return l.best.at + width*min(max(share, 0.1), 0.9)
}

// cubicMinimum is where the cubic that fits two samples has its minimum, or NaN if it has none.
func cubicMinimum(a, b sample) float64 {
	width := b.at - a.at
	bend := a.slope + b.slope - 3*(b.loss-a.loss)/width
	root := math.Copysign(math.Sqrt(bend*bend-a.slope*b.slope), width)
	return b.at - width*(b.slope+root-bend)/(b.slope-a.slope+2*root)
}
