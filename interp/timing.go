package interp

import (
	"errors"
	"reflect"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/check"
)

// Repeat compiles a cell once, and runs its statements from a line on in laps, as the body of a loop. Those
// before that line run once. The cell's variables are local to it.
//
// Before each lap, next is told how long the last took until the device had finished, and says how often the
// statements are to run, or 0 to end. The error is an *Error, unless the statements leave the loop.
func (n *Notebook) Repeat(cell Cell, from int, next func(last time.Duration) (repeats int)) error {
	cell.Timed, cell.repeatFrom, cell.Checkpointer = true, from, nil
	checked, program, _, err := n.compile(cell)
	if err != nil {
		return err
	}
	timer := lapTimer{next: next}
	n.setBatches(checked, timer.batch)
	printWarnings(checked)
	defer n.warnOfStaleCode(checked)
	if err := n.commitAndExecute(checked, program, cell); err != nil {
		return err
	}
	if !timer.ended {
		return errors.New("the code ended its own timing, by break, return or os.Exit")
	}
	return nil
}

// setBatches does nothing for a cell that is not repeated.
func (n *Notebook) setBatches(checked *check.Cell, next func() int) {
	if checked.Batch != nil {
		memory, _ := n.linker.Variable(checked.Batch) // which compiling has made
		memory.Set(reflect.ValueOf(next))
	}
}

// twice gives the batches for an estimate. The second repeat runs beside the results of the first.
func twice() func() int {
	left := 2
	return func() (repeats int) {
		repeats, left = left, 0
		return repeats
	}
}

// shortBatch is about how long a batch of repeats takes, unless one alone takes longer. An interrupt waits for it.
const shortBatch = time.Millisecond

// A lapTimer hands out each lap's repeats in batches.
type lapTimer struct {
	next                 func(last time.Duration) (repeats int)
	left, size           int // of the lap, and of a batch
	lapStart, batchStart time.Time
	ended                bool
}

func (t *lapTimer) batch() (repeats int) {
	if t.left == 0 {
		if err := engine.Current().Wait(); err != nil {
			panic(err)
		}
		t.left, t.size = t.next(time.Since(t.lapStart)), 1
		t.lapStart, t.ended = time.Now(), t.left == 0
	} else if time.Since(t.batchStart) < shortBatch {
		t.size *= 2
	} else {
		t.size = max(t.size/2, 1)
	}
	repeats = min(t.size, t.left)
	t.left, t.batchStart = t.left-repeats, time.Now()
	return repeats
}

func (n *Notebook) forgetScratch(checked *check.Cell) {
	for _, variable := range checked.Scratch {
		n.forget(variable)
	}
}
