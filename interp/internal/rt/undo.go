package rt

import (
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
)

// An undoLog has what a goroutine overwrote since its last flush. If the next one fails, the old
// values are put back, so that running out of memory loses nothing.
type undoLog []undoEntry

type undoEntry struct{ place, old reflect.Value }

// Assign is Store for a notebook variable.
func (f *Frame) Assign(variable, value reflect.Value) {
	// Clearing a variable is how a user makes room, so what it led to must not be kept.
	if !Leads(value.Type()) || !value.IsZero() {
		f.goroutine.record(variable)
	}
	f.Store(variable, value)
}

// Replace is Store for tensors in a field, an element or a captured variable. A place that was empty
// is not logged: an error that names the failed line is of more use there than nil.
func (f *Frame) Replace(place, value reflect.Value) {
	if !place.IsZero() && !value.IsZero() {
		f.goroutine.record(place)
	}
	f.Store(place, value)
}

func (g *goroutine) record(place reflect.Value) {
	g.settle()
	if !slices.ContainsFunc(g.undo, func(e undoEntry) bool { return e.place == place }) {
		g.pool.Save(tensorsIn(place))
		g.undo = append(g.undo, undoEntry{place, Copy(place)})
	}
}

// settle empties the log if there has been a flush. If that failed, it first restores whatever could
// lead to a tensor, and returns the other entries. Those are for a failure that ends the goroutine:
// code that recovers must find its counters as Go would leave them.
func (g *goroutine) settle() (plain undoLog) {
	flushed, failed := g.pool.Flushed()
	if !flushed {
		return nil
	}
	if failed {
		var leading undoLog
		for _, e := range g.undo {
			if Leads(e.old.Type()) {
				leading = append(leading, e)
			} else {
				plain = append(plain, e)
			}
		}
		leading.restore(g.pool)
	}
	g.pool.ForgetSaved()
	clear(g.undo)
	g.undo = g.undo[:0]
	return plain
}

func (u undoLog) restore(pool *engine.Pool) {
	mark := pool.Mark()
	for _, e := range slices.Backward(u) {
		store(pool, e.place, e.old)
	}
	pool.Drain(mark)
}
