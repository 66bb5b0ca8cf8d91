package rt

import (
	"slices"

	"gokernel/interp/internal/source"
	"gokernel/interp/internal/stride"
)

// deepestTurn is the depth of calls beyond which no choice is turned, so that a recursion ends.
const deepestTurn = 500

// A Choice is a condition that depends on tensor values. It goes the way that NaN takes it, unless it
// Ends a loop, which then goes on. A later rehearsal may turn it: one that ends a loop then does so in
// the Last iteration that came to it, and any other has the opposite outcome.
type Choice struct {
	At    source.Position
	Ends  bool
	OfNaN bool // it tests for that
	// Moot says that the code after the loop cannot tell how it ended.
	Moot bool
	Last int64 // or -1 if it has ended its loop, or must not
}

// Same reports whether two rehearsals' choices are one place in the code.
func (c Choice) Same(other Choice) bool {
	return c.At.Line == other.At.Line && c.At.Column == other.At.Column && *c.At.Cell == *other.At.Cell
}

// HasRead reports whether a NaN may have come from a tensor.
func (f *Frame) HasRead() bool { return f.goroutine.rehearsal.HasRead() }

// Choose follows a condition, whose operands may be unknown. It reports whether to invert it.
func (f *Frame) Choose(c *Choice, unknown bool) (invert bool) {
	g, r := f.goroutine, f.goroutine.rehearsal
	if g.watch.choice = nil; !unknown || !r.HasRead() {
		return false
	}
	g.watch.choice = c
	for _, l := range f.loops() {
		l.Undecided()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	at := f.shownAt(c.At)
	if at.Column = 0; !slices.Contains(r.seen.Branches, at) {
		r.seen.Branches = append(r.seen.Branches, at)
	}
	if !c.At.Cell.Hidden && !slices.ContainsFunc(r.seen.Choices, c.Same) {
		r.seen.Choices = append(r.seen.Choices, *c)
	}
	r.seen.Concurrent = r.seen.Concurrent || g.number != 0
	invert = !c.Ends && slices.ContainsFunc(r.variation.Turned, c.Same)
	if invert && f.depth > deepestTurn {
		invert, r.seen.Unfinished = false, true
	}
	return invert
}

// Exit decides whether to leave the innermost loops, where the code would or would not. If the
// condition was chosen just now, it ends no loop before that has settled.
func (f *Frame) Exit(count int, exit stride.Exit, chosen, would bool) (leave bool) {
	loops, c := f.loops(), f.goroutine.watch.choice
	loops = loops[len(loops)-count:]
	if chosen = chosen && c != nil; chosen {
		if would = false; exit != stride.Fatal {
			exit = stride.Convergence
		}
	}
	for _, l := range loops {
		would = l.Passes(exit) && exit != stride.Fatal || would
	}
	if !chosen {
		return would
	}
	r, iteration := f.goroutine.rehearsal, loops[count-1].Iteration()
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.variation.Turned, c.Same); i >= 0 && iteration >= r.variation.Turned[i].Last {
		would = true
	}
	if i := slices.IndexFunc(r.seen.Choices, c.Same); i >= 0 {
		if r.seen.Choices[i].Last = iteration; would || exit == stride.Fatal {
			r.seen.Choices[i].Last = -1
		}
	}
	return would
}
