package interp

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"gokernel/internal/engine"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// Estimate is what a cell would do to memory.
type Estimate struct {
	engine.Findings
	// Notes are sentences on what the figures rest on, and on what could not be taken back.
	Notes []string
	// Partial says that work which may add to the peak was neither run nor extrapolated.
	Partial bool
}

// Estimate runs a cell on shapes alone, and then takes it back. The error is an *Error.
func (n *Notebook) Estimate(cell Cell) (*Estimate, error) {
	seen, err := n.rehearse(cell, nil)
	if failure, _ := errors.AsType[*Error](err); failure != nil && failure.Name == "Interrupted" {
		return nil, interruptedEstimate(failure, seen)
	}
	if doubted := worthRepeating(seen, err != nil); doubted != nil {
		seen, err = n.rehearse(cell, doubted)
	}
	failure, _ := errors.AsType[*Error](err)
	switch {
	case seen.Refusal != nil:
		return nil, &Error{Name: "NotSupported", Message: fmt.Sprintf("this cell cannot be estimated: %v", seen.Refusal)}
	case failure != nil && failure.Name == "Interrupted":
		return nil, interruptedEstimate(failure, seen)
	case failure != nil && seen.Device.Device != "":
		failure.Message += failureNotes(seen)
	}
	if err != nil {
		return nil, err
	}
	return &Estimate{seen.Findings, notesOn(seen), isPartial(seen)}, nil
}

func (n *Notebook) rehearse(cell Cell, doubted []stride.Cut) (seen rt.Observations, err error) {
	restoreNames, restoreCode := n.names.Checkpoint(), n.linker.Checkpoint()
	checked, program, _, err := n.compile(cell)
	if err != nil {
		return seen, err
	}
	takeBack := func() {
		restoreNames()
		restoreCode(checked)
	}
	r, err := n.beginRehearsal(doubted, slices.Concat(checked.Declared...))
	if err != nil {
		takeBack()
		return seen, &Error{Name: "NotSupported", Message: err.Error()}
	}
	defer func() { seen = r.End(takeBack) }()
	return seen, n.commitAndExecute(checked, program, cell)
}

// beginRehearsal lets the rehearsal's collections find the tensors that the variables, old or new, have ceased to reach.
func (n *Notebook) beginRehearsal(doubted []stride.Cut, declared []*types.Var) (*rt.Rehearsal, error) {
	r, err := rt.Rehearse(doubted)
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

// worthRepeating lists the cuts that may have misled, if running those loops in full would do no harm and not take long.
func worthRepeating(seen rt.Observations, failed bool) (doubted []stride.Cut) {
	if seen.Refusal != nil || slices.ContainsFunc(seen.Effects, func(e rt.Effect) bool { return e.What != rt.Printing }) {
		return nil
	}
	for _, c := range seen.Cuts {
		if (failed || c.Lagged || c.Taped || c.Growth > 0 && seen.ReadExtrapolated) && c.Saved > 0 && c.Saved < stride.Thorough.Seconds() {
			doubted = append(doubted, c)
		}
	}
	return doubted
}

// estimateCall is tensor.Estimate on a cell's own goroutine.
func (n *Notebook) estimateCall(run *rt.Run, f func()) (engine.Findings, []string) {
	attempt := func(doubted []stride.Cut) (seen rt.Observations, outcome rt.Outcome) {
		r, err := n.beginRehearsal(doubted, nil)
		if err != nil {
			panic(err)
		}
		defer func() { seen = r.End(func() {}) }()
		return seen, <-run.Start(reflect.ValueOf(f))
	}
	seen, outcome := attempt(nil)
	if doubted := worthRepeating(seen, outcome.Panic != nil); doubted != nil && outcome.Stopped == nil {
		seen, outcome = attempt(doubted)
	}
	rt.Adopt(outcome)
	if seen.Refusal != nil {
		panic(seen.Refusal)
	}
	return seen.Findings, notesOn(seen)
}
