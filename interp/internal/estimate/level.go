package estimate

import (
	"cmp"
	"math"

	"gokernel/internal/compute/engine"
)

// A level watches a loop in windows of one length. Each level's length is a multiple of that of the level below.
type level struct {
	length int64 // in iterations
	open   window
	closed []window // the last three, all since the last skip
	// expected has the values that the first window after a skip should see. Another value shows that the skip missed something.
	expected map[*probe]expectation
	changes  map[*probe]int64 // the iteration at which each comparison was last due to change
	setbacks int              // windows in a row after which nothing could be skipped
	uneven   int              // windows in a row after which something could not be foreseen

	churns []int64 // the engine's Mark.Churn at the ends of the latest windows that made the same

	surveyed      survey
	collectionDue int // the number of collections before which another survey would show nothing new
}

type expectation struct {
	value  float64
	moving bool
}

// A survey is the bytes that could be reached at some iteration.
type survey struct{ iteration, reachable int64 }

type window struct {
	end      int64 // the iteration at which it closes
	from, to engine.Mark
	samples  map[*probe]*series // for a counter, only its last value
	began    steps
	run      int64   // the loop's iterations that had been run when it began
	pace     float64 // the steps of each iteration that was run in it
}

func (v *level) begin(l *loop, now engine.Mark) {
	v.open = window{end: l.iteration + v.length, from: now, samples: map[*probe]*series{}, began: l.clock(now), run: l.run}
}

func (v *level) close(l *loop, now engine.Mark) {
	w := v.open
	w.to, w.pace = now, float64(l.clock(now)-w.began)/float64(l.run-w.run)
	for p, counter := range l.counters {
		w.samples[p] = newSeries(sample{value: counter.value()})
	}
	for p, e := range v.expected {
		s := w.samples[p]
		if s != nil && math.Abs(s.value-e.value) > 1e-6*math.Abs(e.value)+1e-9 {
			l.surprised(p, e.moving)
		}
	}
	v.expected = nil
	if l.pass.fork.Spills() {
		v.noteChurn(&w)
	}
	v.closed = append(v.closed[max(len(v.closed)-2, 0):], w)
	v.begin(l, now)
}

// An outlook is what three windows say of those to come.
type outlook struct {
	steady    bool
	collected bool  // it is steady only in that collections bring memory back to one level
	safe      int64 // windows that would be like these three
	remaining int64 // windows until the loop's end, or never
	fatal     bool  // that end is a panic
	awaited   int64 // windows until a length reaches what it is compared with, or never
	period    int64 // the shortest period of what recurs, in windows, or never
	// uneven is a probe that cannot be foreseen, and unevenInBody one such that does not merely end the loop.
	uneven, unevenInBody *probe
	trends               map[*probe]trend // of all probes that stand still or move evenly
}

func (v *level) outlook(l *loop) outlook {
	a, b, c := &v.closed[0], &v.closed[1], &v.closed[2]
	o := outlook{safe: never, remaining: never, awaited: never, period: never, trends: map[*probe]trend{}}
	o.collected = a.to.Floor == b.to.Floor && b.to.Floor == c.to.Floor && a.to.Collections < b.to.Collections && b.to.Collections < c.to.Collections
	o.steady = a.made() == b.made() && b.made() == c.made() && len(a.samples) == len(c.samples) && len(b.samples) == len(c.samples) &&
		(o.collected || a.growth() == b.growth() && b.growth() == c.growth() && min(c.growth()[0], c.growth()[1]) >= 0)
	for p, third := range c.samples {
		first, second := a.samples[p], b.samples[p]
		if first == nil || second == nil {
			o.steady = false
			continue
		}
		together, until := spread(p, first, second, third)
		if !together {
			o.noteUneven(l, p)
		} else if p.ends != l.header || !l.lagging {
			o.stopBefore(until)
		}
		switch t := (trend{first.value, second.value, third.value}); {
		case p.kind == outsideProbe, first.divisor != third.divisor:
			o.noteUneven(l, p)
		case first.sample == second.sample && second.sample == third.sample:
			o.trends[p] = t
		case p.kind == amountProbe && !t.even():
		case !t.even(), p.kind == opaqueProbe, p.kind == elementProbe && (third.unlike || t.slope() < 0), p.kind == comparisonProbe && third.last:
			o.noteUneven(l, p)
		default:
			o.trends[p] = t
			v.foresee(l, &o, p, third.divisor)
		}
	}
	return o
}

func (w *window) made() uint64 { return w.to.Made - w.from.Made }

func (w *window) added() int64 { return w.growth()[0] + w.growth()[1] }

func (w *window) growth() [2]int64 {
	return [2]int64{w.to.Device - w.from.Device, w.to.Host - w.from.Host}
}

func (o *outlook) noteUneven(l *loop, p *probe) {
	o.uneven = earlier(o.uneven, p)
	if p.ends != l.header {
		o.unevenInBody = earlier(o.unevenInBody, p)
	}
}

// earlier picks one of two probes, either of which may be nil, so that a report does not depend on the order of a map.
// It prefers a line that the user wrote.
func earlier(a, b *probe) *probe {
	switch {
	case a == nil || b == nil:
		return cmp.Or(a, b)
	case a.at.Cell.Hidden && !b.at.Cell.Hidden, a.at.Cell.Hidden == b.at.Cell.Hidden && comparePlaces(b.at, a.at) < 0:
		return b
	}
	return a
}

// stopBefore keeps a skip two windows short of a change, since the window before the one whose first value differs may differ further on.
func (o *outlook) stopBefore(until int64) {
	if until < never {
		o.safe = min(o.safe, max(until-2, 0))
	}
}

// foresee works out when a probe that moves evenly will change its outcome.
func (v *level) foresee(l *loop, o *outlook, p *probe, divisor float64) {
	t, until := o.trends[p], int64(never)
	switch {
	case p.kind == counterProbe, p.kind == amountProbe:
	case p.kind == divisionProbe:
		period := t.period(divisor)
		if period > 1 {
			o.period, until = min(o.period, period), t.untilWrap(divisor)
		}
	case p.ends == l.header && l.lagging:
	case p.ends == l.header:
		until = t.untilZero()
		if until > 0 && (until < o.remaining || until == o.remaining && o.fatal) {
			o.remaining, o.fatal = until, p.exit == fatal
		}
	default:
		until = t.untilZero()
		if p.ofLength {
			o.awaited = min(o.awaited, until)
		}
		if until > 0 && until < never/v.length {
			due, before := l.iteration+until*v.length, v.changes[p]
			if before > 0 && due > before+v.length && before <= l.iteration { // as when a counter starts again
				o.period = min(o.period, (due-before)/v.length)
			}
			v.changes[p] = due
		}
	}
	o.stopBefore(until)
}

// pace is the steps of an iteration. Taking the least of three windows leaves out collections.
func (v *level) pace() float64 {
	return min(v.closed[0].pace, v.closed[1].pace, v.closed[2].pace)
}
