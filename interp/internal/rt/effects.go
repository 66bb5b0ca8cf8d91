package rt

import (
	"os"
	"reflect"
	"slices"

	"gokernel/interp/internal/source"
)

// An Effect is something that a rehearsal did and cannot take back.
type Effect struct {
	At   source.Position
	What string
}

// Printing is the What of all output.
const Printing = "printed output"

// Cause notes an effect of the frame's present line.
func (f *Frame) Cause(what string) {
	f.goroutine.rehearsal.noteEffect(Effect{f.shownAt(f.at(f.site().Line)), what})
}

// Use notes an effect if one of the values is older than the rehearsal, and could not be saved.
func (f *Frame) Use(what string, values []reflect.Value) {
	r := f.goroutine.rehearsal
	r.mu.Lock()
	i := slices.IndexFunc(values, r.saved.Foreign)
	r.mu.Unlock()
	if i < 0 {
		return
	}
	if file, _ := values[i].Interface().(*os.File); file == os.Stdout || file == os.Stderr {
		what = Printing
	}
	f.Cause(what)
}

// noteEffect keeps the first place of each kind.
func (r *Rehearsal) noteEffect(e Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.effects, func(known Effect) bool { return known.What == e.What }) {
		r.effects = append(r.effects, e)
	}
}

// shownAt gives a line of the frame's function or, if the user did not write that, the line that called it.
func (f *Frame) shownAt(at source.Position) source.Position {
	if caller := f.visible(); caller != nil && caller != f {
		return caller.at(caller.site().Line)
	}
	return at
}
