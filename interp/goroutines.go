package interp

import (
	"time"

	"gokernel/internal/engine"
	"gokernel/interp/internal/ledger"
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

// Goroutines lists the goroutines that cells have left, the oldest first.
func (*Notebook) Goroutines() []Goroutine {
	var running []rt.Running
	var held [][]*engine.Value
	rt.Inspect(func() {
		running = rt.Goroutines()
		for _, g := range running {
			held = append(held, ledger.HeldBy(g))
		}
	})
	all := make([]Goroutine, len(running))
	for i, g := range running {
		all[i] = Goroutine{Number: g.Number, Started: placeOf(g.Started, "")}
		if len(g.Trace) > 0 {
			all[i].Now = new(placeOf(g.Trace[0].Position, g.Trace[0].Function))
		}
		for _, tensor := range held[i] {
			all[i].Bytes += deviceBytes(tensor)
		}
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
	engine.Collect()
	engine.EmptyCache()
	return left
}
