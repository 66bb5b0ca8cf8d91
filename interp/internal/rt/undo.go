package rt

import (
	"reflect"
	"slices"

	"gokernel/internal/engine"
)

// An undoLog has the notebook variables that a goroutine assigned since the last flush. If the flush
// fails, they get their old values back, so that running out of memory loses nothing.
type undoLog struct {
	checkpoint *engine.Checkpoint
	entries    []undoEntry
}

type undoEntry struct{ variable, old reflect.Value }

// Assign is Store for a notebook variable.
func (f *Frame) Assign(variable, value reflect.Value) {
	g := f.goroutine
	g.undo.settle(g.pool)
	// Clearing a variable is how a user makes room, so its tensors must not be kept.
	if !Contains(value.Type()) || len(tensorsIn(value)) > 0 {
		g.undo.record(variable)
	}
	f.Store(variable, value)
}

func (u *undoLog) record(variable reflect.Value) {
	if slices.ContainsFunc(u.entries, func(e undoEntry) bool { return e.variable == variable }) {
		return
	}
	if u.checkpoint == nil {
		u.checkpoint = engine.NewCheckpoint()
	}
	u.checkpoint.Save(tensorsIn(variable))
	u.entries = append(u.entries, undoEntry{variable, Copy(variable)})
}

// settle empties the log if there has been a flush, after restoring the variables if that failed.
func (u *undoLog) settle(pool *engine.Pool) {
	if u.checkpoint == nil {
		return
	}
	flushed, failed := u.checkpoint.Outcome()
	if !flushed {
		return
	}
	if failed && slices.ContainsFunc(u.entries, undoEntry.lost) {
		mark := pool.Mark()
		for _, e := range u.entries {
			store(pool, e.variable, e.old)
		}
		pool.Drain(mark)
	}
	u.checkpoint.Release()
	clear(u.entries)
	u.checkpoint, u.entries = nil, u.entries[:0]
}

func (e undoEntry) lost() bool {
	return slices.ContainsFunc(tensorsIn(e.variable), func(v *engine.Value) bool { return v.Status().Err != nil })
}
