package display

import (
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
)

// clearings tells a place that its output is gone.
var clearings atomic.Int64

// Clear removes all that the cell has printed and shown so far. A display that updates in place comes
// back when it is next drawn. In a compiled program it does nothing.
func Clear() {
	if engine.Rehearsing() {
		return
	}
	screen.Clear()
	clearings.Add(1)
}
