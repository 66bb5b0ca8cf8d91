package rt

import (
	"fmt"
	"os"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// A loop is worth a warning once it has reached new heights several times, and by more than a trifle.
// One that is about to fill the device gets there sooner.
const (
	steadyRises  = 8
	trifle       = 32 * units.MiB
	trifleShare  = 20 // of a limit
	urgentRises  = 3
	urgentShare  = 4 // of the room that is left
	urgentEnough = 64 * units.MiB
)

// A growth watches what is allocated at one loop's back edge.
type growth struct {
	start      time.Time
	base, high int64
	iterations int
	rises      int
	patience   int // doubles whenever the growth turns out to be garbage
	byOrigin   map[engine.Origin]int64
}

func (f *Frame) watchGrowth() {
	cell := f.goroutine.cell
	stats, ok := engine.StatsIfOpen()
	if !ok || cell.warned.Load() {
		return
	}
	g := f.growths[f.Site]
	if g == nil {
		if f.growths == nil {
			f.growths = map[int]*growth{}
		}
		f.growths[f.Site] = &growth{start: time.Now(), base: stats.Allocated, high: stats.Allocated, patience: 1}
		return
	}
	if g.iterations++; stats.Allocated <= g.high {
		return
	}
	if g.high, g.rises = stats.Allocated, g.rises+1; g.rises == 1 {
		g.byOrigin = engine.ByOrigin()
	}
	if !g.alarming(stats.Allocated, stats.Limit) {
		return
	}
	engine.Collect()
	if stats, _ = engine.StatsIfOpen(); !g.alarming(stats.Allocated, stats.Limit) {
		*g = growth{start: time.Now(), base: stats.Allocated, high: g.high, patience: 2 * g.patience}
	} else if !cell.warned.Swap(true) && f.goroutine.rehearsal == nil {
		fmt.Fprintln(os.Stderr, g.warning(f, stats.Allocated))
	}
}

func (g *growth) alarming(allocated, limit int64) bool {
	grown := allocated - g.base
	if g.rises >= steadyRises*g.patience && !tape.Open() { // a tape is meant to grow
		return grown >= trifle || limit > 0 && grown >= limit/trifleShare
	}
	if g.rises < urgentRises*g.patience || limit == 0 && grown < urgentEnough {
		return false
	}
	return grown >= available()/urgentShare
}

func available() int64 {
	report, _ := engine.Describe() // the device is open
	return report.Available()
}

func (g *growth) warning(f *Frame, allocated int64) string {
	var culprit engine.Origin
	var most int64
	for origin, bytes := range engine.ByOrigin() {
		if added := bytes - g.byOrigin[origin]; added > most {
			culprit, most = origin, added
		}
	}
	each := max((allocated-g.base)/int64(g.iterations), 1)
	left := available() / alloc.Share(each)
	advice := "To keep iterates without filling the device, store x.CPU() in place of x."
	if tape.Open() {
		advice = "To keep less for the backward pass, put groups of iterations in tensor.Checkpoint."
	}
	duration := time.Duration(float64(time.Since(g.start)) / float64(g.iterations) * float64(left))
	return fmt.Sprintf("Warning: the loop at %v keeps %s more each iteration, mostly made at In[%d]:%d. "+
		"At this rate memory runs out in about %d more iterations (%v).\n%s",
		f.at(f.site().Line), units.Format(each), culprit.Cell, culprit.Line, left, roughly(duration), advice)
}

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}
