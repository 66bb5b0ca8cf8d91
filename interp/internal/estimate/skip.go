package estimate

import (
	"slices"
	"unsafe"

	"gokernel/internal/compute/engine"
)

const (
	// After many setbacks the loop is also watched in longer windows, which cover the short periods that no division tells of.
	manySetbacks = 24
	longer       = 12
	mostLevels   = 6
	// passingUnevenness is how many outlooks one change can disturb: it is in three, and may straddle two windows.
	passingUnevenness = 4
)

// consider decides what to do when level i has three windows.
func (l *loop) consider(i int, now engine.Mark) {
	v := l.levels[i]
	o := v.outlook(l)
	if l.lagging {
		o.remaining = max(l.end-l.iteration, 0)/v.length + 1
		o.stopBefore(o.remaining)
	} else if o.remaining < never/v.length {
		l.end = l.iteration + (o.remaining-1)*v.length
	}
	v.setbacks, v.uneven = v.setbacks+1, v.uneven+1
	if o.uneven == nil {
		v.uneven = 0
	}
	if o.period == never && v.setbacks >= manySetbacks {
		o.period = longer
	}
	if i == len(l.levels)-1 && i+1 < mostLevels && o.period < never/v.length {
		l.addLevel(o.period*v.length, now)
	}
	counted := o.remaining < never || l.end > l.iteration
	switch spent := l.clock(now); {
	case o.fatal && v.length == 1 && o.remaining <= 3 && l.bestExit == convergence: // it would give up for want of converging
		l.ending = true
	case !counted && spent > hopeless && (!o.steady || o.safe < never) && (l.undecided || l.bestExit == fatal):
		l.finish(v, o)
	case !o.steady, !l.trafficRepeats(v, spent):
	case counted && l.affordable(v, o, spent), o.uneven != nil && spent < wary, float64(o.awaited)*float64(v.length)*v.pace() < float64(patient-spent):
		v.setbacks = 0
	case now.Collections > l.start.Collections+1 && spent < wary: // a collection may yet fall on a worse iteration
		v.setbacks = 0
	case o.uneven != nil && v.uneven <= passingUnevenness:
	case o.safe < never:
		l.skip(i, o)
	case !counted && (l.undecided || l.bestExit == fatal || spent > wary):
		l.finish(v, o)
	}
}

// affordable reports whether the budget allows the rest of the loop to be run.
func (l *loop) affordable(v *level, o outlook, spent steps) bool {
	budget, least := quick, anyLoop
	if slices.ContainsFunc(l.pass.doubted, func(c cut) bool { return c.at.Line == l.at.Line && *c.at.Cell == *l.at.Cell }) {
		budget = thorough
	} else if o.uneven != nil && !l.guessed {
		budget = patient
	}
	if l.taped {
		least = tapedLoop
	} else if v.closed[2].added() > 0 {
		least = growingLoop
	}
	return float64(l.end-l.iteration)*v.pace() < float64(max(budget-spent, least))
}

// finish ends a loop whose count is unknown.
func (l *loop) finish(v *level, o outlook) {
	if l.ending {
		return
	}
	l.ending = true
	oldest := &v.closed[0]
	growth := oldest.added()
	if growth > 0 {
		growth = min(growth, l.survey(oldest).Kept)
	}
	l.note(func(c *cut) {
		c.uncounted, c.endless, c.unsteady = true, l.bestExit == fatal, !o.steady
		c.growth = max(growth, 0) / v.length
		if v.uneven > passingUnevenness {
			c.unforeseen = earlier(c.unforeseen, o.unevenInBody)
		}
	})
}

// skip passes over as many of level i's windows as is safe, but not over the end of a longer window.
func (l *loop) skip(i int, o outlook) {
	v, windows := l.levels[i], o.safe
	if i+1 < len(l.levels) {
		windows = min(windows, (l.levels[i+1].open.end-l.iteration)/v.length-1)
	}
	oldest := v.closed[0]
	if windows <= 0 || oldest.made() == 0 {
		return
	}
	bounded := oldest.from.Collections >= l.start.Collections+2 // collections have been seen to keep its garbage down
	left, understood := l.leftovers(v, o, bounded)
	if !understood {
		return
	}
	windows = l.pass.fork.Repeat(oldest.from, oldest.to, left, v.churn(), windows, bounded)
	if windows == 0 {
		return
	}
	l.meterSkip(v, windows, left.Kept)
	l.iteration, l.guessed = l.iteration+windows*v.length, l.guessed || o.uneven != nil
	l.advance(v, o, float64(windows))
	l.note(func(c *cut) {
		c.growth = max(c.growth, left.Kept/v.length)
		c.saved += float64(windows*v.length) * v.pace()
		c.unforeseen = earlier(c.unforeseen, o.uneven)
	})
	now := l.pass.fork.Mark()
	for _, restarted := range l.levels[:i+1] {
		restarted.closed, restarted.setbacks = nil, 0
		restarted.begin(l, now)
	}
}

func (l *loop) survey(w *window) engine.Leftovers {
	l.spend(collectionSteps)
	return l.pass.fork.Survey(w.from, w.to)
}

// leftovers finds the values that account for the growth of a level's oldest window, and reports whether they do.
func (l *loop) leftovers(v *level, o outlook, bounded bool) (left engine.Leftovers, understood bool) {
	oldest := &v.closed[0]
	if o.collected || oldest.added() == 0 {
		return left, true
	}
	if v.open.from.Collections < v.collectionDue {
		return left, false
	}
	left = l.survey(oldest)
	if left.Kept == 0 || left.Dead == 0 {
		return left, left.Kept+left.Garbage == oldest.added()
	}
	// The window's values may only be waiting their turn to become garbage, as in a queue.
	before := v.surveyed
	v.surveyed = survey{l.iteration, left.Reachable}
	switch {
	case before.iteration == 0:
		return left, false
	case left.Reachable == before.reachable:
		if !bounded {
			v.collectionDue = v.open.from.Collections + 1
		}
		return engine.Leftovers{}, bounded
	}
	return left, left.Reachable-before.reachable == left.Kept*((l.iteration-before.iteration)/v.length) && left.Kept+left.Garbage == oldest.added()
}

// advance moves the counters on by some windows, and notes what the other probes should see next.
func (l *loop) advance(v *level, o outlook, windows float64) {
	l.gains, v.expected = map[*probe]float64{}, map[*probe]expectation{}
	moved := map[unsafe.Pointer]bool{} // several lines may add to one place
	for p, t := range o.trends {
		switch place := l.counters[p].place; {
		case p.kind != counterProbe && p.kind != amountProbe:
			v.expected[p] = expectation{t[2] + (windows+1)*t.slope(), t.slope() != 0}
		case t.slope() == 0:
		case !place.IsValid():
			l.gains[p] = windows * t.slope()
		case !moved[place.Addr().UnsafePointer()]:
			moved[place.Addr().UnsafePointer()] = true
			add(place, windows*t.slope())
		}
	}
}
