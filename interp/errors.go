package interp

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"gokernel/imaging"
	"gokernel/internal/compute/engine"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
	"gokernel/nn"
	"gokernel/tensor"
)

// Error is why a cell did not run to its end.
type Error struct {
	// Name is the kind of failure, such as "TypeError", "OutOfMemory" or "Interrupted".
	Name    string
	Message string
	// Places are the calls that led there, outermost first, or the lines that did not compile.
	Places []Place
}

func (e *Error) Error() string { return e.Name + ": " + e.Message }

// Place is a line of a cell, of a file that a cell has run, or of one in an imported package.
type Place struct {
	File       string // empty for a cell
	Cell, Line int
	Column     int    // in bytes from 1, or 0 for the whole line
	Function   string // empty outside functions
	Text       string
}

// Source names the place's cell or file, such as In[3].
func (p Place) Source() string { return (&source.Cell{Number: p.Cell, File: p.File}).Name() }

func placeOf(at source.Position, function string) Place {
	return Place{File: cmp.Or(at.Cell.File, at.Cell.Script), Cell: at.Cell.Number, Line: at.Line, Column: at.Column, Function: function, Text: at.Text()}
}

func placesOf(trace []rt.Caller) (places []Place) {
	for _, caller := range slices.Backward(trace) {
		places = append(places, placeOf(caller.Position, caller.Function))
	}
	return places
}

func compileError(err error) error {
	if errors.Is(err, source.ErrInterrupted) {
		return &Error{Name: "Interrupted", Message: "stopped while the cell was being compiled. Nothing has changed."}
	}
	var refused *source.CompileError
	if !errors.As(err, &refused) {
		return err
	}
	failure := &Error{Name: string(refused.Kind), Message: refused.Error()}
	for _, problem := range refused.Problems {
		failure.Places = append(failure.Places, placeOf(problem.Position, ""))
	}
	return failure
}

func (n *Notebook) panicError(p *rt.Panic, cell *source.Cell) *Error {
	failure := &Error{Name: "Panic", Message: fmt.Sprint(p.Value), Places: placesOf(p.Trace)}
	switch value := p.Value.(type) {
	case *engine.ComputeError:
		failure.Name = "TensorError"
		failure.pointAt(n.placeOfOrigin(value.Origin, cell))
	case *tensor.Error, *nn.Error, *imaging.Error, *engine.UncomputedError:
		failure.Name = "TensorError"
	case runtime.Error:
		failure.Name = "RuntimeError"
	}
	if err, ok := p.Value.(error); ok {
		var outOfMemory *memory.OutOfMemoryError
		var missing *cuda.MissingLibraryError
		switch {
		case errors.As(err, &outOfMemory):
			failure.Name = "OutOfMemory"
		case errors.As(err, &missing):
			failure.Name = "MissingLibrary"
		case errors.Is(err, engine.ErrDropped), errors.Is(err, engine.ErrEstimated):
			failure.Name = "TensorError"
		}
	}
	if shortage := shortageIn(p); shortage != nil {
		failure.Message += describeHolders(n.ledger(), p.Locals, shortage) + describeSurroundings(shortage)
	}
	if mixed := p.Mixed.Sentences(); mixed != "" {
		failure.Message += "\n" + strings.TrimSpace(mixed)
	}
	failure.locate()
	return failure
}

func (n *Notebook) placeOfOrigin(origin memory.Origin, running *source.Cell) Place {
	cell := n.pieceAt(origin.Cell, origin.Line)
	if cell == nil || origin.Cell == running.Number {
		cell = running
	}
	return placeOf(source.Position{Cell: cell, Line: origin.Line}, "")
}

// pointAt ends the traceback at the line that asked for lazy work, and not at the one that happened to wait for it.
func (e *Error) pointAt(origin Place) {
	last := len(e.Places) - 1
	for last >= 0 && e.Places[last].File != "" && e.Places[last].Cell == 0 { // an origin is the line of a cell that called into a package
		last--
	}
	switch {
	case origin.Line == 0:
	case last >= 0 && e.Places[last].Cell == origin.Cell && e.Places[last].Line == origin.Line:
	default:
		e.Places = append(e.Places, origin)
	}
}

// locate starts the message with the innermost place, as a compiler's does.
func (e *Error) locate() {
	if len(e.Places) > 0 {
		at := e.Places[len(e.Places)-1]
		e.Message = fmt.Sprintf("%s:%d: %s", at.Source(), at.Line, e.Message)
	}
}

func exitError(exit *rt.Exit) *Error {
	if exit.Code == 0 {
		return nil
	}
	failure := &Error{Name: "Exit", Message: fmt.Sprintf("exit status %d", exit.Code), Places: placesOf(exit.Trace)}
	failure.locate()
	return failure
}

// interruptError is called once the cell's memory has been released.
func interruptError(stop *rt.Stopped) *Error {
	var text strings.Builder
	switch {
	case stop.Whole != nil:
		fmt.Fprintf(&text, "stopped the loop at %v after a whole iteration.", stop.Whole)
	case len(stop.Trace) > 0:
		fmt.Fprintf(&text, "stopped at %v.", stop.Trace[0].Position)
	default:
		text.WriteString("stopped at the end of the cell.")
	}
	text.WriteString(stop.Sentences())
	if engine.Current().Busy() {
		text.WriteString(" Work that could not be stopped is finishing in the background.")
	}
	now := engine.Current().MainHeap().Stats()
	tensors := max(stop.Allocated-now.Allocated, 0)
	cache := max(stop.Reserved-now.Reserved-tensors, 0) // small tensors may leave a page that others still use
	fmt.Fprintf(&text, "\nReleased %s: %s of the cell's tensors, and %s of cache. The notebook's variables hold %s.",
		units.Format(tensors+cache), units.Format(tensors), units.Format(cache), units.Format(now.Allocated))
	switch {
	case stop.Loop == nil:
	case stop.Iterations == 1:
		fmt.Fprintf(&text, " %v did 1 iteration.", stop.Loop)
	default:
		fmt.Fprintf(&text, " %v did %d iterations.", stop.Loop, stop.Iterations)
	}
	return &Error{Name: "Interrupted", Message: text.String(), Places: placesOf(stop.Trace)}
}

func abandoned() *Error {
	return &Error{Name: "Interrupted", Message: "the cell is waiting in compiled code that cannot be interrupted. " +
		"It will stop, and release its tensors, when that returns; other cells can run meanwhile."}
}
