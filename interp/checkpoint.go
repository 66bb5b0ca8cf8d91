package interp

import (
	"context"
	"sync"
	"time"

	"gokernel/interp/internal/rt"
)

// checkpointPoll is how often a running cell looks whether a checkpoint is due.
const checkpointPoll = 25 * time.Millisecond

// A Checkpointer saves the notebook's state in the middle of a long loop.
type Checkpointer interface {
	// Due may be called on any goroutine.
	Due() bool
	// Checkpoint is called on the cell's goroutine, between two whole iterations of its outermost loop, and never
	// inside a gradient or an estimate. Its context ends at an interrupt. If it returns true, the cell stops there.
	Checkpoint(interrupt context.Context) (stop bool)
}

// offerCheckpoints serves c, which may be nil, until end is called. That waits for a checkpoint that is under way.
func offerCheckpoints(run *rt.Run, c Checkpointer) (end func()) {
	if c == nil {
		return func() {}
	}
	var taking sync.Mutex
	ended := make(chan struct{})
	take := func(interrupt context.Context) bool {
		taking.Lock()
		defer taking.Unlock()
		select {
		case <-ended:
			return false
		default:
			return c.Due() && c.Checkpoint(interrupt) // a request may date from the previous checkpoint
		}
	}
	go func() {
		for ticks := time.Tick(checkpointPoll); ; {
			select {
			case <-ended:
				return
			case <-ticks:
				if c.Due() {
					run.RequestCheckpoint(take)
				}
			}
		}
	}()
	return func() {
		taking.Lock()
		defer taking.Unlock()
		close(ended)
	}
}

// State tells whether the notebook is worth saving.
type State struct {
	// Version grows whenever code runs, or names are deleted or set.
	Version int
	// Mixed says that the last change is known to have left no whole iteration's state.
	Mixed bool
}

// State describes the notebook between cells.
func (n *Notebook) State() State { return n.state }

// noteChange records a change, unless an estimate will take it back.
func (n *Notebook) noteChange(mixed bool) {
	if n.pass == nil {
		n.state = State{n.state.Version + 1, mixed}
	}
}
