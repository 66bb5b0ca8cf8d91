package display

import (
	"sync/atomic"
	"time"
)

const (
	// leastPause is as often as anyone can read a number.
	leastPause = 200 * time.Millisecond
	// pauseFactor is how many times as long as drawing takes that the displays pause.
	pauseFactor = 80
	// cheapFactor lets a display that costs next to nothing keep its own pace beside a costly one.
	cheapFactor = 500
	// sendingAByte is what the kernel later spends on framing and signing, which we cannot time.
	sendingAByte = 8 * time.Nanosecond
	// usualCost stands in for the drawing before the first.
	usualCost = 25 * time.Millisecond
)

// busyCost sums the costs of the displays that are being updated, since they share one budget.
var busyCost atomic.Int64

// A throttle says when a display may next be drawn.
type throttle struct {
	due        time.Time
	last, cost time.Duration
	counted    time.Duration // its part of busyCost
}

// measured takes the lesser of the last two drawings as the cost, so that compiling a kernel once does not count.
func (t *throttle) measured(took time.Duration) {
	if t.last == 0 {
		t.last = usualCost
	}
	t.last, t.cost = took, min(took, t.last)
}

// pause follows a drawing.
func (t *throttle) pause(now time.Time) {
	t.count(t.cost)
	all := time.Duration(busyCost.Load())
	t.due = now.Add(max(leastPause, min(pauseFactor*all, cheapFactor*t.cost)))
}

// rest leaves the budget to the others.
func (t *throttle) rest() { t.count(0) }

func (t *throttle) count(cost time.Duration) {
	busyCost.Add(int64(cost - t.counted))
	t.counted = cost
}
