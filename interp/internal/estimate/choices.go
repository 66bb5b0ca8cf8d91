package estimate

import (
	"slices"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// deepestTurn is the depth of calls beyond which no choice is turned, so that a recursion ends.
const deepestTurn = 500

// A choice is a condition that depends on tensor values, such as r < tol.
//
// In the first pass it goes the way that NaN takes it, except that it never ends a loop. A later pass may
// turn it. A turned choice has the opposite outcome or, if it can end a loop, does so in the last iteration.
type choice struct {
	at    source.Position
	ends  bool  // it can end a loop
	ofNaN bool  // it is a test for NaN
	moot  bool  // the code after the loop cannot tell how the loop ended
	last  int64 // the last iteration that reached it, or -1 if turning it would show nothing new
}

// same reports whether the choices of two passes are at one place in the code.
func (c choice) same(other choice) bool {
	return c.at.Line == other.at.Line && c.at.Column == other.at.Column && *c.at.Cell == *other.at.Cell
}

// choose follows a condition, whose operands may be unknown. It reports whether to invert it.
func (g *goroutine) choose(f *rt.Frame, c *choice, unknown bool) (invert bool) {
	g.choice = nil
	if !unknown || !g.pass.fork.HasRead() {
		return false
	}
	g.choice = c
	for _, l := range g.loops(f) {
		l.undecided = true
	}
	invert = !c.ends && slices.ContainsFunc(g.pass.turned, c.same)
	g.pass.record(func(r *Report) {
		r.branches = withPlace(r.branches, f.Shown(c.at))
		if !c.at.Cell.Hidden && !slices.ContainsFunc(r.choices, c.same) {
			r.choices = append(r.choices, *c)
		}
		r.concurrent = r.concurrent || g.number != 0
		if invert && f.Depth() > deepestTurn {
			invert, r.unfinished = false, true
		}
	})
	return invert
}

// exit decides whether to leave the innermost count loops, given whether the code would. If the
// condition was chosen just now, it ends a loop only when that loop is ready to end.
func (g *goroutine) exit(f *rt.Frame, count int, way exit, chosen, would bool) (leave bool) {
	loops, c := g.loops(f), g.choice
	loops, chosen = loops[len(loops)-count:], chosen && c != nil
	would = would && !chosen
	if chosen && way != fatal {
		way = convergence
	}
	for _, l := range loops {
		would = l.passes(way) && way != fatal || would
	}
	if !chosen {
		return would
	}
	last := loops[count-1].iteration
	turned := slices.IndexFunc(g.pass.turned, c.same)
	would = would || turned >= 0 && last >= g.pass.turned[turned].last
	if would || way == fatal {
		last = -1
	}
	g.pass.record(func(r *Report) {
		i := slices.IndexFunc(r.choices, c.same)
		if i >= 0 {
			r.choices[i].last = last
		}
	})
	return would
}
