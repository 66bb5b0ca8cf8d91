package rt

import (
	"context"

	"gokernel/internal/compute/tape"
)

// A Checkpoint is called on a cell's own goroutine, between two whole iterations of its outermost loop.
// Its context ends at an interrupt. If it returns true, the cell is interrupted right there.
type Checkpoint func(interrupt context.Context) (stop bool)

// RequestCheckpoint asks for one call of take. The request lapses if the loop that gets it is no place for
// a checkpoint, so the caller repeats it for as long as it wants one.
func (r *Run) RequestCheckpoint(take Checkpoint) {
	roster.Lock()
	defer roster.Unlock()
	for g := range roster.members {
		if g.cell == r && g.isCellsOwn() {
			r.checkpoint.Store(&take)
			g.brake.nudge()
		}
	}
}

func (g *goroutine) isCellsOwn() bool { return g.number == 0 && g.hook == nil && g.coroutine == nil }

// offerCheckpoint is a back edge while a checkpoint is wanted.
func (f *Frame) offerCheckpoint() {
	g := f.goroutine
	// An enclosing loop that leads here is no scalar loop, so it will come to Iterate without a nudge.
	if !g.isCellsOwn() || f.inLoop() && f.Stop.Load() == 0 {
		return
	}
	var take *Checkpoint
	roster.Lock()
	g.brake.takeBackNudge()
	if !f.inLoop() {
		take = g.cell.checkpoint.Swap(nil)
	}
	roster.Unlock()
	if take == nil || !f.isSettled() {
		return
	}
	f.Flush()
	if (*take)(g.brake.requested) {
		g.cell.Interrupt()
	}
}

// isSettled reports whether nothing around the outermost loop is half done: no gradient or optimiser's
// step, no deferred call, and no library function that has called back.
func (f *Frame) isSettled() bool {
	for caller := f; caller != nil; caller = caller.caller {
		if caller.deferring {
			return false
		}
	}
	return !f.interrupted() && !tape.Open() && compiledCaller() == ""
}

// mayBeIterating is inLoop for a panic. A branch that ends in one never reaches the back edge, so it is no part of its loop.
func (f *Frame) mayBeIterating() bool {
	for caller := f; caller != nil; caller = caller.caller {
		if caller.Iterations > 0 {
			return true
		}
	}
	return f.inLoop()
}

// LeftMixed reports whether the goroutine is known to have ended with a state that is not that of one whole iteration.
func (o Outcome) LeftMixed() bool {
	return o.Stopped != nil && o.Stopped.Sentences() != "" ||
		o.Panic != nil && (o.Panic.midIteration || o.Panic.Mixed.Sentences() != "")
}
