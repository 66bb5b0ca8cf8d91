package estimate

import (
	"cmp"
	"slices"

	"gokernel/interp/internal/source"
)

// A cut tells how a loop statement was cut short.
type cut struct {
	at    source.Position
	order int // among the pass's cuts
	// The figures account for iterations, of which run were not skipped. Both are from the last execution that was cut.
	iterations, run int64
	growth          int64   // the bytes that an iteration keeps
	saved           float64 // the steps that were skipped

	taped     bool // a backward pass follows, which cannot be extrapolated
	uncounted bool // the loop was ended, since its count is unknown
	endless   bool // and its goroutine with it
	unsteady  bool // and its memory had not settled
	// unforeseen is a probe that may have gone another way in the iterations that were not run, or nil.
	unforeseen *probe
	surprised  bool // a probe had an unexpected value after a skip
}

// partial reports whether the iterations that were not run may have added to the peak.
func (c cut) partial() bool {
	return c.taped || c.unforeseen != nil || c.uncounted && (c.growth > 0 || c.unsteady)
}

func (l *loop) note(change func(*cut)) {
	p := l.pass
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cuts[l.header] == nil {
		p.cuts[l.header] = &cut{at: l.at, order: len(p.cuts), taped: l.taped}
	}
	c := p.cuts[l.header]
	c.iterations, c.run, l.wasCut = l.iteration, l.run, true
	change(c)
}

// sortedCuts lists the cuts in the order of their lines.
func (p *Pass) sortedCuts() (cuts []cut) {
	for _, c := range p.cuts {
		cuts = append(cuts, *c)
	}
	slices.SortFunc(cuts, func(a, b cut) int { return cmp.Or(a.at.Line-b.at.Line, a.order-b.order) })
	return cuts
}
