package figure

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// An Axis is what the user chose for one direction of a chart.
type Axis struct {
	Label  string
	Log    bool
	Limits *Interval // nil to fit the data
}

// coordinate is where v lies along the axis. It is not finite if v cannot be shown.
func (a Axis) coordinate(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

// A ruler maps coordinates to the range 0 to 1, and gonum sees only that range. Its own scales
// fail on the values of a solver that diverges or reaches zero.
type ruler struct {
	Interval
	log    bool
	counts bool // the axis counts something, such as iterations, so only whole numbers get a tick
}

// rulerFor covers span, which is in coordinates, with a margin.
func (a Axis) rulerFor(span Interval) ruler {
	margin := (span.Hi/2 - span.Lo/2) * 0.06
	if a.Limits != nil {
		span, margin = Interval{a.coordinate(a.Limits.Lo), a.coordinate(a.Limits.Hi)}, 0
	}
	if size := max(-span.Lo, span.Hi); span.Hi-span.Lo <= max(size*1e-14, 1e-300) {
		margin = size / 10
		if a.Log || size < 1e-290 {
			margin = 1
		}
	}
	return ruler{Interval: Interval{max(span.Lo-margin, -math.MaxFloat64), min(span.Hi+margin, math.MaxFloat64)}, log: a.Log}
}

// rulerFromFloor is rulerFor for filled steps, which stand on 0 or, on a log axis, a little below the least of them.
func (a Axis) rulerFromFloor(span Interval) ruler {
	if a.Log {
		return a.rulerFor(Interval{span.Lo - 0.25, span.Hi})
	}
	return ruler{Interval: Interval{0, min(max(cmp.Or(span.Hi*1.05, 1), 1e-290), math.MaxFloat64)}}
}

// position clamps a point that is far off the chart, so that clipping it does not overflow.
func (r ruler) position(coordinate float64) float64 {
	return min(max(r.fraction(coordinate), -1e6), 1e6)
}

const mostTicks = 7

func (r ruler) ticks() (ticks plot.ConstantTicks) {
	add := func(coordinate float64, label string) {
		if coordinate >= r.Lo && coordinate <= r.Hi && (!r.counts || !strings.Contains(label, ".") || strings.Contains(label, "e")) {
			ticks = append(ticks, plot.Tick{Value: r.fraction(coordinate), Label: label})
		}
	}
	switch decades := r.Hi - r.Lo; {
	case !r.log:
		roundValues(r.Interval, add)
	case decades < 1:
		values := Interval{math.Pow(10, r.Lo), min(math.Pow(10, r.Hi), math.MaxFloat64)}
		roundValues(values, func(v float64, label string) { add(math.Log10(v), label) })
	default:
		step := max(1, roundStep(r.Interval))
		for power := math.Floor(r.Lo/step) * step; power <= r.Hi; power += step {
			add(power, decimal(1, int(power)))
			for digit := 2; digit < 10 && step == 1; digit++ {
				label := ""
				if decades < 2 && (digit == 2 || digit == 5) {
					label = decimal(digit, int(power))
				}
				add(power+math.Log10(float64(digit)), label)
			}
		}
	}
	return ticks
}

// decimal writes digit × 10^power.
func decimal(digit, power int) string {
	if power >= -2 && power <= 3 {
		return number(float64(digit)*math.Pow10(power), 1)
	}
	return strconv.Itoa(digit) + "e" + strconv.Itoa(power)
}

// roundValues yields a few round numbers within span.
func roundValues(span Interval, yield func(v float64, label string)) {
	step := roundStep(span)
	digits := 1 + int(math.Ceil(math.Log10(max(-span.Lo, span.Hi)/step)))
	for i := range mostTicks + 1 {
		if v := (math.Ceil(span.Lo/step) + float64(i)) * step; v <= span.Hi {
			yield(v, number(v, digits))
		}
	}
}

// roundStep is 1, 2 or 5 times a power of ten.
func roundStep(span Interval) float64 {
	least := span.Hi/mostTicks - span.Lo/mostTicks
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*unit >= least {
			return multiple * unit
		}
	}
	return 10 * unit
}
