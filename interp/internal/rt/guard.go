package rt

import (
	"errors"
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
)

// This file hides laziness from code that recovers. A goroutine is guarded while it has a deferred
// call that may recover. Its work stays lazy, but fails as if it were not:
//
//   - What was asked for before the defer statement is computed there, so its failure is not swallowed.
//   - What was asked for since, even if it is never used, is computed before the deferred calls run.
//   - After a failure, the stores that follow the failed operation are put back.
//   - What cannot be put back, such as a go statement, waits for the work before it.

// A guard is the state of a goroutine that may recover.
type guard struct {
	// depth counts the deferred calls that may recover, in all frames.
	depth int
	// unused are held until the next flush, which would otherwise never compute them. See also releaseGrown.
	unused []*engine.Value
	timeline
}

// A timeline places the tensor operations since the last flush among the entries of the undo log.
// Each figure is how many entries the log had at that moment.
type timeline struct {
	start       int
	first, last int                   // operation; they are start until there is one
	byLine      map[memory.Origin]int // the line's first operation
	begun       bool                  // whether there has been an operation
	// unsettled says that one has followed a flush that the log does not know of yet.
	unsettled bool
}

// restart follows a flush.
func (t *timeline) restart(entries int) {
	clear(t.byLine)
	*t = timeline{start: entries, first: entries, last: entries, byLine: t.byLine, begun: t.unsettled}
}

func (g *goroutine) guarded() bool { return g.guard.depth > 0 }

// Recovers reports whether a func value calls recover, and so could stop a panic if it were deferred.
func Recovers(function reflect.Value) bool {
	c := ClosureOf(function)
	return c != nil && c.Function.Recovers != nil && c.Function.Recovers.Load()
}

// raiseGuard follows the deferring, in f, of a call that may recover.
func (f *Frame) raiseGuard() {
	g := f.goroutine
	g.settle()
	g.guard.restart(len(g.undo.entries))
	f.guards++
	g.guard.depth++
	engine.OpenPool(g.noteOperation)
}

// lowerGuards ends some of the frame's guards.
func (f *Frame) lowerGuards(count int) {
	g := f.goroutine
	f.guards -= count
	g.guard.depth -= count
	if !g.guarded() {
		g.releaseUnused()
		engine.OpenPool(g.origin)
	}
}

// noteOperation is origin for a guarded goroutine. The engine is locked.
func (g *goroutine) noteOperation() (memory.Origin, bool) {
	t, u := &g.guard.timeline, &g.undo
	origin, intermediate := g.origin()
	t.last = len(u.entries)
	if !t.begun {
		t.first, t.begun = t.last, true
	}
	if _, known := t.byLine[origin]; !known {
		if t.byLine == nil {
			t.byLine = map[memory.Origin]int{}
		}
		t.byLine[origin] = t.last
	}
	t.unsettled, _ = g.pool.Flushed()
	if u.budget < lookBack && g.top != nil { // the stores that follow must be logged, however many came before
		u.budget, g.top.Logging = lookBack, true
	}
	return origin, intermediate
}

// distinctFrom gives the first entry that can stand for a new store to its place. An earlier one
// would go back too far, if only the stores since some operation are to be put back.
func (g *goroutine) distinctFrom(leads bool) int {
	switch {
	case !g.guarded():
		return 0
	case leads:
		return g.guard.first
	}
	return g.guard.last
}

// firstAfter gives the first entry for a store that eager code would not have reached. That is the first
// after the failed operation, unless an earlier one may be of a tensor that has failed with it.
func (g *goroutine) firstAfter(failure error) int {
	t := &g.guard.timeline
	computing, ok := errors.AsType[*engine.ComputeError](failure)
	if !ok {
		return t.start
	}
	failed, ok := t.byLine[computing.Origin]
	if !ok {
		return t.start
	}
	lost := slices.IndexFunc(g.undo.entries[t.first:failed], func(e entry) bool { return e.leads })
	if lost >= 0 {
		return t.first + lost
	}
	return failed
}

// holdUnused precedes draining the frame's part of the pool.
func (f *Frame) holdUnused(survivors ...*engine.Value) {
	g := f.goroutine
	if g.guarded() && g.outcome == (Outcome{}) && g.pool.Mark() > f.mark {
		g.settle()
		g.guard.unused = append(g.guard.unused, g.pool.HoldUnused(f.mark, survivors...)...)
	}
}

func (g *goroutine) releaseUnused() {
	if len(g.guard.unused) > 0 {
		defer g.pool.Drain(g.pool.Mark())
		g.pool.Exchange(nil, g.guard.unused)
		g.guard.unused = nil
	}
}

// Discard follows a call whose results the code may ignore. If it is guarded, they count as asked for.
func (f *Frame) Discard(results []reflect.Value) {
	if f.goroutine.guarded() {
		tensors := tensorsIn(results...)
		f.goroutine.pool.Exchange(tensors, tensors)
	}
}

// FlushIfGuarded precedes something that must not happen if the work so far is to fail.
func (f *Frame) FlushIfGuarded() {
	if f.goroutine.guarded() {
		f.flushPending()
	}
}

// BeforeResult precedes a store to one of the function's results, which it returns if it recovers.
func (f *Frame) BeforeResult() {
	if f.guards > 0 {
		f.flushPending()
	}
}

// flushPending leaves the undo log as it is if there is no work.
func (f *Frame) flushPending() {
	if f.goroutine.pool.Pending() {
		f.Flush()
	}
}
