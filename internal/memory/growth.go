package memory

import (
	"fmt"
	"time"

	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// A loop gets a warning once it has reached a new height 8 times and has grown by 32 MiB, or by 5% of
// the limit. One that has grown by a quarter of the room that is left gets it after 3 times.
const (
	steadyRises  = 8
	steadyBytes  = 32 * units.MiB
	limitShare   = 20
	urgentRises  = 3
	urgentShare  = 4
	urgentEnough = 64 * units.MiB // below this, and with no limit, it is not worth asking the device for its room
)

// A Growth watches what is kept at the end of one loop's iterations. Parked values count too, so that
// their return is no growth. The zero Growth has seen no iteration.
type Growth struct {
	start      time.Time
	base, high int64
	iterations int
	rises      int
	patience   int // doubles whenever the growth turns out to be garbage
	byOrigin   map[Origin]int64
	alarmed    bool
}

// Alarming follows each iteration, and reports, once, that the loop deserves its Warning. A loop that is
// being recorded for a gradient is meant to grow, so only an urgent case counts there.
func (g *Growth) Alarming(owner Owner, taped bool) bool {
	kept := owner.Kept()
	if g.patience == 0 {
		*g = Growth{start: time.Now(), base: kept, high: kept, patience: 1}
		return false
	}
	g.iterations++
	if kept <= g.high {
		return false
	}
	g.high, g.rises = kept, g.rises+1
	if g.rises == 1 {
		g.byOrigin = owner.KeptByOrigin()
	}
	if g.alarmed || !g.tooFar(owner, kept, taped) {
		return false
	}
	owner.Collect()
	kept = owner.Kept()
	if g.tooFar(owner, kept, taped) {
		g.alarmed = true
		return true
	}
	*g = Growth{start: time.Now(), base: kept, high: g.high, patience: 2 * g.patience}
	return false
}

func (g *Growth) tooFar(owner Owner, kept int64, taped bool) bool {
	grown, stats := kept-g.base, owner.MainHeap().Stats()
	if g.rises >= steadyRises*g.patience && !taped {
		return grown >= steadyBytes || stats.Limit > 0 && grown >= stats.Limit/limitShare
	}
	if g.rises < urgentRises*g.patience || stats.Limit == 0 && grown < urgentEnough {
		return false
	}
	report, _ := owner.Describe() // the device is open
	return grown >= report.Available()/urgentShare
}

// A Trend is how a loop has grown since its first iteration.
type Trend struct {
	Grown, Each int64  // in all, and in an iteration
	Origin      Origin // of the largest part
}

// Trend also reports whether the loop has grown more than once, which a solver that is warming up does not.
func (g *Growth) Trend(owner Owner) (t Trend, rising bool) {
	if g.rises < 2 {
		return t, false
	}
	var most int64
	for origin, bytes := range owner.KeptByOrigin() {
		if added := bytes - g.byOrigin[origin]; added > most {
			t.Origin, most = origin, added
		}
	}
	t.Grown = min(owner.Kept(), g.high) - g.base
	t.Each = max(t.Grown/int64(g.iterations), 1)
	return t, t.Grown > 0 && most > 0
}

// Warning says how fast the loop grows, and when that will matter.
func (g *Growth) Warning(owner Owner, trend Trend, loop fmt.Stringer) string {
	report, _ := owner.Describe()
	left := report.Available() / alloc.Share(trend.Each)
	duration := time.Duration(float64(time.Since(g.start)) / float64(g.iterations) * float64(left))
	outlook := "memory runs out"
	if report.WouldSpill() {
		outlook = "memory runs out, and tensors spill to the host,"
	}
	when := fmt.Sprintf("in about %d more iterations (%v)", left, roughly(duration))
	if left < 2 {
		when = "at once"
	}
	return fmt.Sprintf("Warning: the loop at %v keeps %s more each iteration, mostly made at %v. At this rate %s %s.",
		loop, units.Format(trend.Each), trend.Origin, outlook, when)
}

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}
