package rt

import (
	"os"
	"reflect"
	"runtime"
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

// An estimate may have put other files in the place of these.
var firstStdout, firstStderr = os.Stdout, os.Stderr

// Repeatable reports whether it does no harm to cause the effect again.
func (e Effect) Repeatable() bool { return e.What == Printing || e.What == "os.MkdirAll" }

// Cause precedes an effect of the frame's present line.
func (f *Frame) Cause(what string) {
	r, e := f.goroutine.rehearsal, Effect{f.shownAt(f.at(f.site().Line)), what}
	barred := r.variation.Again && !e.Repeatable()
	r.mu.Lock()
	r.seen.Unfinished = r.seen.Unfinished || barred
	r.seen.Concurrent = r.seen.Concurrent || f.goroutine.number != 0 && !e.Repeatable()
	r.mu.Unlock()
	if barred {
		runtime.Goexit()
	}
	if !r.variation.Again || what != Printing {
		r.noteEffect(e)
	}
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
	if file, _ := values[i].Interface().(*os.File); slices.Contains([]*os.File{os.Stdout, os.Stderr, firstStdout, firstStderr}, file) {
		what = Printing
	}
	f.Cause(what)
}

func (r *Rehearsal) noteEffect(e Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen.Effects = WithEffects(r.seen.Effects, e)
}

// WithEffects adds to a list, which has the first place of each kind.
func WithEffects(list []Effect, more ...Effect) []Effect {
	for _, e := range more {
		if !slices.ContainsFunc(list, func(known Effect) bool { return known.What == e.What }) {
			list = append(list, e)
		}
	}
	return list
}

// shownAt gives a line of the frame's function or, if the user did not write that, the line that called it.
func (f *Frame) shownAt(at source.Position) source.Position {
	if caller := f.visible(); caller != nil && caller != f {
		return caller.at(caller.site().Line)
	}
	return at
}
