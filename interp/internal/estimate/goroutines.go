package estimate

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// This file keeps older goroutines still during a pass, and keeps the pass's own from outliving it.

// Compiled code counts no steps and cannot be stopped, so only a clock can end a wait for it.
const (
	// silence is how long the pass's goroutines may go without a step before they are taken to be in compiled code.
	silence = time.Second
)

// stall is how long a pass runs before it says that older goroutines are paused.
const stall = 3 * time.Second

func (p *Pass) explainStall(to *os.File) {
	select {
	case <-p.ended:
	case <-time.After(stall):
		if len(rt.Idle(false)) > 0 {
			fmt.Fprintln(to, "Goroutines of earlier cells are paused during an estimate. If this cell waits for one, interrupt it.")
		}
	}
}

// A crew is the goroutines of a pass. Package rt calls it under its own lock, so it must not call rt under mu.
type crew struct {
	cellSteps atomic.Int64 // what the cell's own goroutine spent

	mu        sync.Mutex
	running   map[*goroutine]int64 // all but the cell's own, with Go's id for each, or 0 until it has begun
	ids       map[int64]bool       // of all that have ever begun
	scheduled []scheduledCall
	closed    bool // to new goroutines
}

// A scheduledCall is one that time.AfterFunc or context.AfterFunc was asked to make.
type scheduledCall struct {
	at     source.Position
	cancel func() bool
}

func (c *crew) join(g, parent *goroutine) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil {
		c.running, c.ids = map[*goroutine]int64{}, map[int64]bool{}
	}
	if g.number != 0 && !c.closed {
		g.limit, c.running[g] = parent.limit, 0
	}
	return !c.closed
}

func (c *crew) identify(g *goroutine, id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids[id] = true
	if g.number != 0 {
		c.running[g] = id
	}
}

func (c *crew) leave(g *goroutine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, g)
	if g.number == 0 {
		c.cellSteps.Store(g.spent.Load())
	}
}

// awaitGoroutines waits until each goroutine has ended, is blocked, or has used its last steps.
func (p *Pass) awaitGoroutines() {
	var spent int64
	for heard := time.Now(); time.Since(heard) < silence; time.Sleep(time.Millisecond) {
		before := p.crew.count(rt.Idle(true))
		if before.empty {
			return
		}
		// A goroutine still looks idle between being woken and being run, so the scheduler has the last word.
		// No lock may be held meanwhile: a goroutine that waited for it would look blocked.
		if before.idle && !slices.ContainsFunc(awakeGoroutines(), before.awaits) {
			after := p.crew.count(rt.Idle(true))
			if after.idle && after.spent == before.spent {
				return
			}
		}
		if before.spent != spent {
			spent, heard = before.spent, time.Now()
		}
	}
}

// A census is the state of a crew at one moment.
type census struct {
	empty    bool           // it has no goroutines and has scheduled no calls
	idle     bool           // all that have steps left are waiting
	spent    int64          // the sum of their steps
	hasSteps map[int64]bool // for each running goroutine, by Go's id
	ids      map[int64]bool // as in crew
}

// count also gives each new goroutine its last steps.
func (c *crew) count(idle map[int]bool) census {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := census{empty: len(c.running)+len(c.scheduled) == 0, idle: true, hasSteps: map[int64]bool{}, ids: maps.Clone(c.ids)}
	for g, id := range c.running {
		spent := g.spent.Load()
		if g.limit == 0 {
			g.limit = spent + int64(lastSteps)
		}
		now.hasSteps[id] = spent < g.limit
		if spent < g.limit {
			now.spent, now.idle = now.spent+spent, now.idle && idle[g.number]
		}
	}
	return now
}

// awaits is true of a member that has steps left, and of a goroutine that compiled code has started
// for a member, such as a callback that has yet to join.
func (c census) awaits(g awake) bool {
	hasSteps, isMember := c.hasSteps[g.id]
	return hasSteps || !isMember && c.ids[g.creator]
}

// stopGoroutines cancels the scheduled calls, stops the goroutines, and admits no more. The report names them all.
func (p *Pass) stopGoroutines() {
	left, scheduled := p.crew.remaining(false)
	for _, call := range scheduled {
		if call.cancel() {
			p.record(func(r *Report) { r.cancelled = withPlace(r.cancelled, call.at) })
		}
	}
	for _, g := range left {
		if !g.isCoroutine.Load() {
			p.record(func(r *Report) { r.stopped = withPlace(r.stopped, g.started) })
		}
	}
	for start := time.Now(); len(left) > 0; time.Sleep(time.Millisecond) {
		var numbers []int
		for _, g := range left {
			numbers = append(numbers, g.number)
		}
		rt.Halt(numbers, 2)
		if time.Since(start) > silence {
			p.noteEffect(effect{left[0].started, "a goroutine that is still in compiled code"})
			p.crew.remaining(true)
			return
		}
		left, _ = p.crew.remaining(false)
	}
}

// remaining lists the goroutines, oldest first, and the scheduled calls. It closes the crew if there
// are no goroutines, or if the caller gives up on them. A closed crew has none.
func (c *crew) remaining(giveUp bool) ([]*goroutine, []scheduledCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, c.scheduled
	}
	c.closed = giveUp || len(c.running) == 0
	return slices.SortedFunc(maps.Keys(c.running), func(a, b *goroutine) int { return a.number - b.number }), c.scheduled
}
