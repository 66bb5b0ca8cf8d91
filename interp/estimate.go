package interp

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

// Estimate is what a cell would do to memory.
type Estimate struct {
	engine.Findings
	// Notes are sentences on what the figures rest on, and on what could not be taken back.
	Notes []string
}

// Estimate runs a cell on shapes alone, and then takes it back. The error is an *Error.
func (n *Notebook) Estimate(cell Cell) (*Estimate, error) {
	p := explore(func(variation rt.Variation) (p pass) {
		p.Observations, p.failure = n.rehearse(cell, variation)
		failure, _ := errors.AsType[*Error](p.failure)
		p.interrupted = failure != nil && failure.Name == "Interrupted"
		return p
	})
	failure, _ := errors.AsType[*Error](p.failure)
	switch {
	case p.interrupted:
		return nil, interruptedEstimate(failure, p.Observations)
	case p.Refusal != nil:
		return nil, &Error{Name: "NotSupported", Message: fmt.Sprintf("this cell cannot be estimated: %v", p.Refusal)}
	case failure != nil && p.Device.Device != "":
		failure.Message += failureNotes(p)
	}
	if p.failure != nil {
		return nil, p.failure
	}
	p.Partial = isPartial(p.Observations)
	return &Estimate{p.Findings, notesOn(p)}, nil
}

func (n *Notebook) rehearse(cell Cell, variation rt.Variation) (seen rt.Observations, err error) {
	restoreNames, restoreCode := n.names.Checkpoint(), n.linker.Checkpoint()
	checked, program, _, err := n.compile(cell)
	if err != nil {
		return seen, err
	}
	takeBack := func() {
		restoreNames()
		restoreCode(checked)
	}
	r, err := n.beginRehearsal(variation, slices.Concat(checked.Declared...))
	if err != nil {
		takeBack()
		return seen, &Error{Name: "NotSupported", Message: err.Error()}
	}
	defer func() { seen = r.End(takeBack) }()
	return seen, n.commitAndExecute(checked, program, cell)
}

// beginRehearsal lets the rehearsal's collections find the tensors that the variables, old or new, have ceased to reach.
func (n *Notebook) beginRehearsal(variation rt.Variation, declared []*types.Var) (*rt.Rehearsal, error) {
	r, err := rt.Rehearse(variation)
	if err != nil {
		return nil, err
	}
	roots := n.roots()
	before := ledger.Reached(roots)
	for _, variable := range declared {
		if memory, err := n.linker.Variable(variable); err == nil {
			roots = append(roots, ledger.Root{Variable: variable, Memory: memory})
		}
	}
	if len(before) > 0 {
		r.Unreached = func() (lost []*engine.Value) {
			now := ledger.Reached(roots)
			for v := range before {
				if !now[v] {
					lost = append(lost, v)
				}
			}
			return lost
		}
	}
	return r, nil
}

// estimateCall is tensor.Estimate on a cell's own goroutine.
func (n *Notebook) estimateCall(run *rt.Run, f func()) (engine.Findings, []string) {
	p := explore(func(variation rt.Variation) (p pass) {
		r, err := n.beginRehearsal(variation, nil)
		if err != nil {
			panic(err)
		}
		defer func() { p.Observations = r.End(func() {}) }()
		switch p.outcome = <-run.Start(reflect.ValueOf(f)); {
		case p.outcome.Panic != nil:
			p.failure = fmt.Errorf("%v", p.outcome.Panic.Value)
		case p.outcome.Exit != nil:
			p.failure = exitError(p.outcome.Exit)
		}
		p.interrupted = p.outcome.Stopped != nil
		return p
	})
	rt.Adopt(p.outcome)
	if p.Refusal != nil {
		panic(p.Refusal)
	}
	p.Partial = isPartial(p.Observations)
	return p.Findings, notesOn(p)
}
