package rt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/source"
)

// A rollback is an undo log whose flush has failed. It holds the old tensors until it is known whether
// the code recovers, and must then be either restored or discarded. A nil rollback has nothing to do.
type rollback struct {
	entries []entry
	mixed   Mixed
	private *Private
}

// Mixed says why the state that a failure or an interrupt left may not be that of one whole iteration.
type Mixed struct {
	// Unfinished is the outermost loop that was mid-iteration, if there was one.
	Unfinished *source.Position
	// Kept names the changes that could not be put back.
	Kept []string
}

// Sentences says that to the user, with a space before each. It is empty if nothing is mixed.
func (m Mixed) Sentences() (text string) {
	if m.Unfinished != nil {
		text = fmt.Sprintf(" The enclosing loop at %v was mid-iteration, so its variables may not all be from one iteration.", m.Unfinished)
	}
	if len(m.Kept) > 0 {
		text += fmt.Sprintf(" The state may be mixed, since this could not be put back: %s.", strings.Join(m.Kept, "; "))
	}
	return text
}

func (m Mixed) and(other Mixed) Mixed {
	return Mixed{cmp.Or(m.Unfinished, other.Unfinished), slices.Concat(m.Kept, other.Kept)}
}

// takeLog moves the log's entries to a rollback.
func (g *goroutine) takeLog() *rollback {
	u := &g.undo
	if slices.ContainsFunc(u.entries, entry.isSpent) || slices.ContainsFunc(u.suspendedTensors(), isSpent) {
		g.commit()
	}
	r := &rollback{entries: slices.Clone(u.entries), mixed: Mixed{Unfinished: u.midway}, private: g.private}
	if len(u.entries) > 0 || g.top.runsLoop() { // or else the code has simply stopped, as at a panic
		r.mixed.Kept = u.kept()
	}
	g.pool.Exchange(r.tensors(), nil)
	if len(u.entries) > 0 {
		g.pool.HoldAgain(u.suspendedTensors())
		g.private.revive(u)
	}
	g.commit() // as code that recovers will see it
	return r
}

// isSpent reports whether a successful flush has released the old value. The log learns of flushes
// late, so it misses one if compiled code goes straight on to another that fails.
func (e entry) isSpent() bool { return slices.ContainsFunc(e.tensors(), isSpent) }

func isSpent(v *engine.Value) bool {
	err := v.Status().Err
	_, uncomputed := errors.AsType[*engine.UncomputedError](err)
	return err != nil && !uncomputed && !errors.Is(err, engine.ErrDropped) && !errors.Is(err, engine.ErrEstimated)
}

func (u *undoLog) kept() (kept []string) {
	for i, r := range u.remarks {
		if i == maxRemarks {
			kept = append(kept, "and more")
		} else {
			kept = append(kept, fmt.Sprintf("%s at %v", r.what, r.at))
		}
	}
	if u.incomplete {
		kept = append(kept, "what the code stored in variables, fields, slices and maps after the undo log was full")
	}
	return kept
}

func (r *rollback) tensors() (tensors []*engine.Value) {
	for _, e := range r.entries {
		tensors = append(tensors, e.tensors()...)
	}
	return tensors
}

// then joins r and a later rollback.
func (r *rollback) then(later *rollback) *rollback {
	if r == nil || later == nil {
		return cmp.Or(r, later)
	}
	return &rollback{slices.Concat(r.entries, later.entries), Mixed{r.mixed.Unfinished, slices.Concat(r.mixed.Kept, later.mixed.Kept)}, cmp.Or(r.private, later.private)}
}

func (r *rollback) restoreAtOnce(pool *engine.Pool) {
	defer pool.Drain(pool.Mark())
	for _, e := range slices.Backward(r.entries) {
		if e.atOnce {
			e.restore(r.private, pool)
		}
	}
}

func (r *rollback) restoreFrom(first int, pool *engine.Pool) {
	defer pool.Drain(pool.Mark())
	for _, e := range slices.Backward(r.entries[min(first, len(r.entries)):]) {
		e.restore(r.private, pool)
	}
}

// restore puts back every entry. That includes any that have gone back already, since places can overlap, as a struct and its field do.
func (r *rollback) restore(pool *engine.Pool) Mixed {
	if r == nil {
		return Mixed{}
	}
	r.restoreFrom(0, pool)
	r.discard(pool)
	return r.mixed
}

func (r *rollback) discard(pool *engine.Pool) {
	if r != nil {
		defer pool.Drain(pool.Mark())
		pool.Exchange(nil, r.tensors())
		r.entries = nil
	}
}

// rollbackFor gives what a panic that is just starting takes back, if it ends the goroutine.
// Memory can also run out without a flush, as in tensor.FromSlice.
func (g *goroutine) rollbackFor(value any) (r *rollback) {
	err, _ := value.(error)
	if _, failed := g.pool.Flushed(); failed && g.guarded() {
		first := g.firstAfter(err)
		r = g.takeLog()
		r.restoreFrom(first, g.pool)
		g.pool.Discard() // old values that were themselves pending, and would fail the next flush too
		g.pool.ForgetSaved()
	} else {
		r = g.afterFlush()
	}
	shortage, isShortage := errors.AsType[*memory.OutOfMemoryError](err)
	if !isShortage || g.undo.lastShortage == shortage { // code that has recovered may raise it again
		return r
	}
	g.undo.lastShortage = shortage
	if r == nil {
		r = g.takeLog()
	}
	return r
}
