// Package interp runs cells of Go: it checks each against the ones before, lowers it, runs it, and
// sees to it that only what the notebook can still reach holds tensor memory afterwards.
package interp

import (
	"fmt"
	"go/token"
	"go/types"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/estimate"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/readable"
	"gokernel/interp/internal/session"
	"gokernel/interp/internal/source"
)

// Notebook is the state that cells share. Its methods must be called one at a time.
type Notebook struct {
	names   *check.Notebook
	linker  *lower.Linker
	library *library.Library
	journal *session.Journal
	cells   map[int][]*source.Cell // the pieces between magics, by number, to show the line that a tensor came from
	pass    *estimate.Pass         // nil unless a cell is being estimated
	state   State
}

// New returns an empty notebook.
func New() (*Notebook, error) {
	fset := token.NewFileSet()
	lib := library.New(fset)
	linker, err := lower.NewLinker(lib)
	if err != nil {
		return nil, err
	}
	return &Notebook{names: check.NewNotebook(fset, lib), linker: linker, library: lib, journal: session.NewJournal(), cells: map[int][]*source.Cell{}}, nil
}

// Close lets a notebook's memory be collected, in a process that makes many. None of its code may run afterwards.
func (n *Notebook) Close() { n.linker.Close() }

// Cell is Go code to run.
type Cell struct {
	Number int // the execution count, by which errors name the cell
	Code   string
	// Rest is the cell's other Go code, if magics have split it.
	Rest string
	// Interrupts gets a value for each interrupt. It may be nil.
	Interrupts <-chan struct{}
	// Checkpointer may be nil too.
	Checkpointer Checkpointer
	// Script is the file that Code was read from, if any. Errors name it in place of the cell.
	Script string
	// Timed has the cell compute the tensors that it drops, and all of one that it shows.
	Timed bool

	repeatFrom int // see Repeat
}

// Run runs a cell. The result shows its last expression, or is nil if there is nothing to show.
// The error is an *Error.
func (n *Notebook) Run(cell Cell) (result screen.Bundle, err error) {
	checked, program, shown, err := n.compile(cell)
	if err != nil {
		return nil, err
	}
	printWarnings(checked)
	defer n.warnOfStaleCode(checked)
	if err := n.commitAndExecute(checked, program, cell); err != nil {
		return nil, err
	}
	select {
	case result = <-shown:
	default:
	}
	return result, nil
}

func printWarnings(checked *check.Cell) {
	for _, warning := range checked.Warnings {
		fmt.Fprintln(os.Stderr, "Warning:", warning)
	}
}

func (n *Notebook) check(cell Cell) (*check.Cell, error) {
	checked, err := n.names.Check(&source.Cell{
		Number: cell.Number, Text: check.WithPlainSpaces(cell.Code), Script: cell.Script, Timed: cell.Timed, RepeatFrom: cell.repeatFrom,
	}, cell.Interrupts)
	if err != nil {
		return nil, compileError(err)
	}
	return checked, nil
}

// compile leaves the notebook as it was if it fails. The channel gets the cell's result.
func (n *Notebook) compile(cell Cell) (*check.Cell, *lower.Program, <-chan screen.Bundle, error) {
	checked, err := n.check(cell)
	if err != nil {
		return nil, nil, nil, err
	}
	shown := make(chan screen.Bundle, 1)
	program, err := n.linker.Compile(checked, func(values ...any) { shown <- resultOf(values, checked.ResultIsError) }, cell.Interrupts)
	if err != nil {
		n.linker.Discard(checked)
		return nil, nil, nil, compileError(err)
	}
	return checked, program, shown, nil
}

func (n *Notebook) commitAndExecute(checked *check.Cell, program *lower.Program, cell Cell) error {
	if n.pass == nil {
		n.journal.Add(checked, n.names)
	}
	n.forget(checked.Commit()...)
	program.Install()
	n.keepSource(checked.Source)
	if failure := n.execute(execution{cell, checked, program}); failure != nil {
		return failure
	}
	return nil
}

func (n *Notebook) warnOfStaleCode(latest *check.Cell) {
	for _, note := range n.names.Stale(latest.Source) {
		fmt.Fprintln(os.Stderr, note)
	}
	for _, reloaded := range latest.Reloaded {
		n.warnOfOldValues(reloaded)
	}
}

func resultOf(values []any, endsInError bool) screen.Bundle {
	if last := len(values) - 1; endsInError && values[last] == nil {
		values = values[:last]
	}
	if len(values) == 0 {
		return nil
	}
	if len(values) == 1 {
		if picture, err := figure.Of(values[0]); picture != nil {
			return picture
		} else if err != nil {
			fmt.Fprintln(os.Stderr, "Warning:", err)
		}
	}
	return screen.Bundle{"text/plain": strings.TrimSuffix(fmt.Sprintln(readable.Results(withoutCycles(values))...), "\n")}
}

// forget empties the variables that have lost their names. The old version of a reloaded package
// may still be in use, so it loses only those that hold tensors.
func (n *Notebook) forget(objects ...types.Object) {
	for _, object := range objects {
		variable, ok := object.(*types.Var)
		if !ok {
			continue
		}
		memory, err := n.linker.Variable(variable)
		if err == nil && (gotype.InNotebook(variable) || holdsTensors(variable, memory)) {
			if n.pass != nil {
				n.pass.Save(memory)
			}
			n.linker.Private.Zero(memory)
		}
	}
}

func holdsTensors(variable *types.Var, memory reflect.Value) bool {
	entries := ledger.Take([]ledger.Root{{Variable: variable, Memory: memory}}).Entries
	return slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return entry.Variable != "" }) // not a goroutine's
}

// Delete makes names undefined, and frees the tensors that only they held. If one is not defined, it deletes none.
func (n *Notebook) Delete(names ...string) error {
	for _, name := range names {
		if n.names.Lookup(name) == nil {
			return fmt.Errorf("%s is not defined", name)
		}
	}
	for _, name := range names {
		n.forget(n.names.Lookup(name))
		n.names.Delete(name)
	}
	n.noteChange(false)
	engine.Current().Collect()
	return nil
}

// Line gives the text of a line of a cell that has run, or "".
func (n *Notebook) Line(cell, line int) string {
	if piece := n.pieceAt(cell, line); piece != nil {
		return source.Position{Cell: piece, Line: line}.Text()
	}
	return ""
}

// keepSource passes over code whose lines are taken, such as what a front end runs for its own ends under an old number.
func (n *Notebook) keepSource(piece *source.Cell) {
	if n.pieceAt(piece.Number, lastLine(piece)) == nil {
		n.cells[piece.Number] = append(n.cells[piece.Number], piece)
	}
}

// pieceAt gives nil if no piece of the cell reaches that line.
func (n *Notebook) pieceAt(cell, line int) *source.Cell {
	for _, piece := range n.cells[cell] {
		if line <= lastLine(piece) {
			return piece
		}
	}
	return nil
}

func lastLine(piece *source.Cell) int { return piece.Locate(token.Position{Line: math.MaxInt}).Line }
