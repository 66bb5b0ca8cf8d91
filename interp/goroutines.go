package interp

import (
	"fmt"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// stopPatience is how long goroutines get to heed each of the two interrupts that stop them.
const stopPatience = time.Second

// Goroutine is a goroutine that a cell has left running.
type Goroutine struct {
	Number  int
	Started Place
	// Now is the innermost line of the notebook that it is running, or nil if it is wholly in compiled code.
	Now *Place
	// Bytes is the device memory that it leads to, whether or not others share it.
	Bytes int64
}

// OnGoroutineFailure tells report, in place of standard error, when a goroutine other than a cell's own
// panics or exits with a status that is not 0. Call it before any cell runs.
func OnGoroutineFailure(report func(text string)) { rt.OnFailure = report }

// blameGoroutine adds to a cell's failure, which may be nil, if that began in a goroutine that the cell started.
func blameGoroutine(failure *Error, outcome rt.Outcome) *Error {
	if failure != nil && outcome.Goroutine != nil {
		failure.Message += fmt.Sprintf("\nThis ended the goroutine started at %v, and with it the cell.", outcome.Goroutine)
	}
	return failure
}

// Goroutines lists the goroutines that cells have left, the oldest first.
func (n *Notebook) Goroutines() (all []Goroutine) {
	engine.Current().Collect() // or what they have dropped would count
	for _, running := range n.ledger().Goroutines {
		g := Goroutine{Number: running.Number, Started: placeOf(running.Started, "")}
		if len(running.Trace) > 0 {
			g.Now = new(placeOf(running.Trace[0].Position, running.Trace[0].Function))
		}
		for _, tensor := range running.Held {
			g.Bytes += deviceBytes(tensor)
		}
		all = append(all, g)
	}
	return all
}

// StopGoroutines interrupts the numbered goroutines, again if need be, and frees the tensors that only
// they held. It returns the numbers of those that are still in compiled code, which stop on leaving it.
func (*Notebook) StopGoroutines(numbers []int) (left []int) {
	left = numbers
	for interrupts := int32(1); interrupts <= 2; interrupts++ {
		rt.Halt(left, interrupts)
		for deadline := time.Now().Add(stopPatience); len(left) > 0 && time.Now().Before(deadline); {
			left = rt.StillRunning(left)
			time.Sleep(time.Millisecond) // also lets the last to end drop its stack before the collection
		}
	}
	engine.Current().Collect()
	engine.Current().EmptyCache()
	return left
}
