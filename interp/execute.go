package interp

import (
	"sync"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

const (
	// patience is how long a cell gets after a second interrupt, before it is left behind in compiled code.
	patience = 2 * time.Second
	// childPatience is how long an interrupted cell's goroutines get to release what they hold.
	childPatience = 250 * time.Millisecond
	// lastSteps is how long they get otherwise. One that has just handed over its result still holds it.
	lastSteps = 100 * time.Millisecond
)

// An execution is a cell in each of its forms.
type execution struct {
	Cell
	checked *check.Cell
	program *lower.Program
}

// execute runs a cell's statements. Each variable gets its name when the statement that declares it has finished.
func (n *Notebook) execute(cell execution) *Error {
	var mu sync.Mutex
	leftBehind := false
	run := rt.NewRun(func(statement int) {
		mu.Lock()
		defer mu.Unlock()
		cell.checked.Finished(statement)
		for _, variable := range cell.checked.Declared[statement] {
			if !leftBehind {
				n.journal.Declare(cell.checked, variable)
				n.forget(n.names.Declare(variable))
			}
		}
	})
	run.Estimator = func(f func()) (engine.Findings, []string) { return n.estimateCall(run, f) }
	engine.Current().OnPressure(func() map[*engine.Value]bool {
		mu.Lock()
		defer mu.Unlock()
		if leftBehind { // and the next cell may be compiling
			return nil
		}
		return n.reach(cell.program, cell.Rest).Tensors
	})
	screen.BeginCell()
	ended := n.start(run, cell.program.Statements)
	defer offerCheckpoints(run, cell.Checkpointer)()
	var giveUp <-chan time.Time
	for count := 0; ; {
		select {
		case outcome := <-ended:
			mu.Lock()
			leftBehind = true // as it is if another goroutine has failed while it waits in compiled code
			mu.Unlock()
			n.noteChange(outcome.LeftMixed())
			n.forgetScratch(cell.checked)
			return blameGoroutine(n.conclude(run, outcome, cell), outcome)
		case <-cell.Interrupts:
			run.Interrupt()
			if count++; count == 2 {
				giveUp = time.After(patience)
			}
		case <-giveUp:
			mu.Lock()
			defer mu.Unlock()
			leftBehind = true
			n.noteChange(true)
			n.forgetScratch(cell.checked)
			return abandoned()
		}
	}
}

// conclude frees what a cell has left unreachable, and describes how it failed, if it did.
func (n *Notebook) conclude(run *rt.Run, outcome rt.Outcome, cell execution) (failure *Error) {
	if outcome.Stopped != nil {
		run.AwaitChildren(childPatience)
	} else if engine.Current().LiveBytes() > 0 || rt.OnFailure != nil { // one that panics runs its deferred Done first
		run.AwaitChildren(lastSteps)
	}
	screen.EndCell()
	if err := engine.Current().Wait(); err != nil && outcome == (rt.Outcome{}) {
		outcome.Panic = &rt.Panic{Value: err}
	}
	var shortage *memory.OutOfMemoryError
	if outcome.Panic != nil {
		failure, shortage = n.panicError(outcome.Panic, cell.checked.Source), shortageIn(outcome.Panic)
		outcome.Panic.Value = nil // it may hold a tensor
	} else if outcome.Exit != nil {
		failure = exitError(outcome.Exit)
	}
	memory.AfterCell(engine.Current(), memory.EndedCell{
		Failed:    failure != nil || outcome.Stopped != nil,
		Accounts:  func(bytes int64) bool { return ledger.AccountsFor(bytes, n.variables()) },
		Lingering: run.Lingering,
	})
	if outcome.Stopped != nil {
		if cell.checked.Batch != nil { // whose iterations are not the user's
			outcome.Stopped.Loop = nil
		}
		return interruptError(outcome.Stopped)
	}
	if shortage != nil && n.pass == nil {
		failure.Message += n.advise(cell, shortage, outcome.Panic.Growing)
	}
	return failure
}
