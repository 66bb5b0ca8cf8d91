package interp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/estimate"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

// Estimate is what a cell would do to memory.
type Estimate struct {
	engine.Findings
	// Least is the least limit under which the cell runs without spilling, if LeastIsExact. Otherwise a lower one may do.
	Least        int64
	LeastIsExact bool
	// Notes are sentences on what the figures rest on, and on what could not be taken back.
	Notes []string
}

// Estimate runs a cell on shapes alone, and then takes it back. The error is an *Error.
func (n *Notebook) Estimate(cell Cell) (*Estimate, error) {
	run := func(pass *estimate.Pass) estimate.Ending {
		err := n.estimateOnce(pass, cell)
		failure, _ := errors.AsType[*Error](err)
		return estimate.Ending{Failure: err, Interrupted: failure != nil && failure.Name == "Interrupted"}
	}
	r := estimate.Explore(run)
	r.FindLeast(run)
	r.TrySpilling(run)
	failure, _ := errors.AsType[*Error](r.Failure)
	switch {
	case r.Interrupted:
		failure.Message = r.Explanation()
	case r.Refusal != nil:
		return nil, &Error{Name: "NotSupported", Message: fmt.Sprintf("this cell cannot be estimated: %v", r.Refusal)}
	case failure != nil && r.Device.Device != "": // the cell has begun to run
		failure.Message += "\n" + r.Explanation()
	}
	if r.Failure != nil {
		return nil, r.Failure
	}
	return &Estimate{r.Findings, r.Least, r.LeastIsExact, r.Sentences()}, nil
}

func (n *Notebook) estimateOnce(pass *estimate.Pass, cell Cell) error {
	restoreNames, restoreCode := n.names.Checkpoint(), n.linker.Checkpoint()
	checked, program, _, err := n.compile(cell)
	if err != nil {
		return err
	}
	n.setBatches(checked, twice())
	scope := estimate.Scope{Cell: checked.Source, Variables: n.roots(), TakeBack: func() {
		restoreNames()
		restoreCode(checked)
	}}
	for _, variable := range slices.Concat(checked.Declared...) {
		memory, err := n.linker.Variable(variable)
		if err == nil {
			scope.Declared = append(scope.Declared, ledger.Root{Variable: variable, Memory: memory})
		}
	}
	n.pass = pass
	defer func() { n.pass = nil }()
	defer n.linker.Private.Checkpoint(false)()
	var failure error
	err = pass.Run(scope, func() { failure = n.commitAndExecute(checked, program, cell) })
	if err != nil {
		scope.TakeBack()
		return &Error{Name: "NotSupported", Message: err.Error()}
	}
	return failure
}

// start runs a cell's statements, inside the estimate if there is one.
func (n *Notebook) start(run *rt.Run, statements reflect.Value) <-chan rt.Outcome {
	if n.pass != nil {
		return n.pass.Start(run, statements)
	}
	return run.Start(statements, nil)
}

// estimateCall is tensor.Estimate on a cell's own goroutine.
func (n *Notebook) estimateCall(run *rt.Run, f func()) (engine.Findings, []string) {
	call := func(pass *estimate.Pass) estimate.Ending {
		defer n.linker.Private.Checkpoint(true)()
		var outcome rt.Outcome
		err := pass.Run(estimate.Scope{Variables: n.roots()}, func() { outcome = <-pass.Start(run, reflect.ValueOf(f)) })
		switch {
		case err != nil:
			panic(err)
		case outcome.Panic != nil:
			err = fmt.Errorf("%v", outcome.Panic.Value)
		case outcome.Exit != nil:
			err = exitError(outcome.Exit)
		}
		return estimate.Ending{Failure: err, Interrupted: outcome.Stopped != nil, Outcome: outcome}
	}
	r := estimate.Explore(call)
	r.TrySpilling(call)
	rt.Adopt(r.Outcome)
	if r.Refusal != nil {
		panic(r.Refusal)
	}
	return r.Findings, r.Spilling.Before(r.Sentences())
}
