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

// A Growth watches what is allocated at the end of one loop's iterations. The zero Growth has seen none.
type Growth struct {
	start      time.Time
	base, high int64
	iterations int
	rises      int
	patience   int // doubles whenever the growth turns out to be garbage
	byOrigin   map[Origin]int64
}

// Alarming follows each iteration, and reports whether the loop deserves its Warning. A loop that is
// being recorded for a gradient is meant to grow, so only an urgent case counts there.
func (g *Growth) Alarming(owner Owner, taped bool) bool {
	heap := owner.MainHeap()
	if heap == nil {
		return false
	}
	stats := heap.Stats()
	if g.patience == 0 {
		*g = Growth{start: time.Now(), base: stats.Allocated, high: stats.Allocated, patience: 1}
		return false
	}
	g.iterations++
	if stats.Allocated <= g.high {
		return false
	}
	g.high, g.rises = stats.Allocated, g.rises+1
	if g.rises == 1 {
		g.byOrigin = heap.ByOrigin()
	}
	if !g.tooFar(owner, stats, taped) {
		return false
	}
	owner.Collect()
	stats = heap.Stats()
	if g.tooFar(owner, stats, taped) {
		return true
	}
	*g = Growth{start: time.Now(), base: stats.Allocated, high: g.high, patience: 2 * g.patience}
	return false
}

func (g *Growth) tooFar(owner Owner, stats alloc.Stats, taped bool) bool {
	grown := stats.Allocated - g.base
	if g.rises >= steadyRises*g.patience && !taped {
		return grown >= steadyBytes || stats.Limit > 0 && grown >= stats.Limit/limitShare
	}
	if g.rises < urgentRises*g.patience || stats.Limit == 0 && grown < urgentEnough {
		return false
	}
	report, _ := owner.Describe() // the device is open
	return grown >= report.Available()/urgentShare
}

// Warning says how fast the loop grows, and what to do about it.
func (g *Growth) Warning(owner Owner, loop fmt.Stringer, taped bool) string {
	var culprit Origin
	var most int64
	for origin, bytes := range owner.MainHeap().ByOrigin() {
		if added := bytes - g.byOrigin[origin]; added > most {
			culprit, most = origin, added
		}
	}
	report, _ := owner.Describe()
	each := max((report.Allocated-g.base)/int64(g.iterations), 1)
	left := report.Available() / alloc.Share(each)
	advice := "To keep iterates without filling the device, store x.CPU() in place of x."
	if taped {
		advice = "To keep less for the backward pass, put groups of iterations in tensor.Checkpoint."
	}
	duration := time.Duration(float64(time.Since(g.start)) / float64(g.iterations) * float64(left))
	return fmt.Sprintf("Warning: the loop at %v keeps %s more each iteration, mostly made at %v. "+
		"At this rate memory runs out in about %d more iterations (%v).\n%s",
		loop, units.Format(each), culprit, left, roughly(duration), advice)
}

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}
