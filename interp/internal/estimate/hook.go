package estimate

import (
	"sync/atomic"
	"time"

	"github.com/petermattis/goid"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// A goroutine is the state of one goroutine in a pass, and its rt.Hook.
type goroutine struct {
	pass    *Pass
	number  int             // 0 for the cell's own
	started source.Position // likewise zero
	// isCallback says that compiled code started it.
	isCallback bool
	// isCoroutine says that it runs a sequence for iter.Pull, and so may well be waiting at the end.
	isCoroutine atomic.Bool
	spent       atomic.Int64 // steps
	limit       int64        // the steps at which it is stopped, or 0 while the cell runs; guarded by the crew's lock

	// Only the goroutine itself uses these.
	running   []runningLoop // outermost first
	choice    *choice       // the last condition, if it depended on tensor values
	stretches map[*probe]stretch
	compiled  []compiledCall // outermost first
}

func goroutineOf(f *rt.Frame) *goroutine { return f.Hook().(*goroutine) }

func (g *goroutine) Child(number int, started source.Position) rt.Hook {
	child := &goroutine{pass: g.pass, number: number, started: started, isCallback: g == g.pass.root && number != 0}
	child.spent.Store(g.spent.Load())
	if !g.pass.crew.join(child, g) {
		return nil
	}
	return child
}

// Claims is true of the cell's own functions, and of any function on a goroutine that compiled code has
// started for the pass, as optimize.Minimize does to evaluate an older function concurrently.
func (g *goroutine) Claims(f *rt.Function) bool { return f.Cell == g.pass.cell || g.pass.onFork() }

func (g *goroutine) Enter() (leave func()) {
	leaveFork := g.pass.fork.Enter()
	g.pass.crew.identify(g, goid.Get())
	return func() {
		leaveFork()
		g.pass.crew.leave(g)
	}
}

func (g *goroutine) Call(c *rt.Closure, caller *rt.Frame) *rt.Closure {
	g.spend(callSteps)
	g.noteCallback(c.Function, caller)
	return g.pass.withProbes(c)
}

// Sleep is short, but long enough that a loop which polls lets the others work.
func (g *goroutine) Sleep(d time.Duration) {
	d = min(max(d, 0), time.Millisecond)
	g.spend(steps(d.Microseconds()))
	time.Sleep(d)
}

func (g *goroutine) Coroutine(restarted bool) {
	g.isCoroutine.Store(true)
	if restarted {
		g.pass.record(func(r *Report) { r.restarted = withPlace(r.restarted, g.started) })
	}
}

func (g *goroutine) Yield() {
	for _, l := range g.running {
		if l.loop != nil {
			l.yields = true
		}
	}
}

func (g *goroutine) Scheduled(at source.Position, cancel func() bool) {
	c := &g.pass.crew
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scheduled = append(c.scheduled, scheduledCall{at, cancel})
}
