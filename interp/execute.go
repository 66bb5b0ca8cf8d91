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
	"gokernel/interp/internal/source"
)

const (
	// patience is how long a cell gets after a second interrupt, before it is left behind in compiled code.
	patience = 2 * time.Second
	// childPatience is how long an interrupted cell's goroutines get to release what they hold.
	childPatience = 250 * time.Millisecond
	// lastSteps is how long they get otherwise. One that has just handed over its result still holds it.
	lastSteps = 100 * time.Millisecond
)

// execute runs a cell's statements. Each variable gets its name when the statement that declares it has finished.
func (n *Notebook) execute(program *lower.Program, cell *check.Cell, interrupts <-chan struct{}) *Error {
	var mu sync.Mutex
	leftBehind := false
	run := rt.NewRun(func(statement int) {
		mu.Lock()
		defer mu.Unlock()
		cell.Finished(statement)
		for _, variable := range cell.Declared[statement] {
			if !leftBehind {
				n.forget(n.names.Declare(variable))
			}
		}
	})
	run.Estimator = func(f func()) (engine.Findings, []string) { return n.estimateCall(run, f) }
	screen.BeginCell()
	ended := n.start(run, program.Statements)
	var giveUp <-chan time.Time
	for count := 0; ; {
		select {
		case outcome := <-ended:
			mu.Lock()
			leftBehind = true // as it is if another goroutine has failed while it waits in compiled code
			mu.Unlock()
			return blameGoroutine(n.conclude(run, outcome, cell.Source), outcome)
		case <-interrupts:
			run.Interrupt()
			if count++; count == 2 {
				giveUp = time.After(patience)
			}
		case <-giveUp:
			mu.Lock()
			defer mu.Unlock()
			leftBehind = true
			return abandoned()
		}
	}
}

// conclude frees what a cell has left unreachable, and describes how it failed, if it did.
func (n *Notebook) conclude(run *rt.Run, outcome rt.Outcome, cell *source.Cell) (failure *Error) {
	if outcome.Stopped != nil {
		run.AwaitChildren(childPatience)
	} else if engine.Current().LiveBytes() > 0 || rt.OnFailure != nil { // one that panics runs its deferred Done first
		run.AwaitChildren(lastSteps)
	}
	screen.EndCell()
	if err := engine.Current().Wait(); err != nil && outcome == (rt.Outcome{}) {
		outcome.Panic = &rt.Panic{Value: err}
	}
	if outcome.Panic != nil {
		failure = n.panicError(outcome.Panic, cell)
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
		return interruptError(outcome.Stopped)
	}
	return failure
}
