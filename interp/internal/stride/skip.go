package stride

import (
	"time"
	"unsafe"

	"gokernel/internal/compute/engine"
)

// The times trifle, gathering and taped count from now, and the others from the start of the estimate.
const (
	// A loop that ends within trifle is never cut, and none is that ends within quick.
	trifle = 20 * time.Millisecond
	quick  = 150 * time.Millisecond
	// Nor is one that ends within gathering, if it keeps something, or within taped, if a backward pass will go over it.
	gathering = 100 * time.Millisecond
	taped     = 2 * time.Second
	// One that cannot be foreseen is run to its end if that is within patient, and otherwise until wary.
	patient = 5 * time.Second
	wary    = 400 * time.Millisecond
	// One that has neither a count nor steady memory is ended at hopeless.
	hopeless = 2 * time.Second
)

const (
	// After many setbacks the loop is watched in longer windows, which cover the short periods that no division tells of.
	manySetbacks = 24
	longer       = 12
	mostLevels   = 6
)

// consider decides what to do when a level has three windows.
func (l *Loop) consider(i int, now engine.Mark) {
	v := l.levels[i]
	o := v.outlook(l)
	if l.lagging {
		o.remaining = max(l.end-l.iteration, 0)/v.stride + 1
		o.safe = min(o.safe, max(o.remaining-2, 0))
	} else if o.remaining < never/v.stride {
		l.end = l.iteration + (o.remaining-1)*v.stride
	}
	if v.setbacks++; o.period == never && v.setbacks >= manySetbacks {
		o.period = longer
	}
	if i == len(l.levels)-1 && i+1 < mostLevels && o.period < never/v.stride {
		l.addLevel(o.period*v.stride, now)
	}
	counted := o.remaining < never || l.end > l.iteration
	switch elapsed := time.Since(l.watcher.began); {
	case o.fatal && v.stride == 1 && o.remaining <= 3 && l.exit == Convergence: // it would give up for want of converging
		l.ending = true
	case !counted && elapsed > hopeless && (!o.steady || o.safe < never) && (l.undecided || l.exit == Fatal):
		l.finish(v, o)
	case !o.steady:
	case counted && l.affordable(v, o), o.uneven != nil && elapsed < wary, float64(o.awaited)*float64(v.stride)*float64(v.pace()) < float64(patient-elapsed):
		v.setbacks = 0
	case now.Collections > l.start.Collections+1 && elapsed < wary: // a collection may yet fall on a worse iteration
		v.setbacks = 0
	case o.safe < never:
		l.skip(i, o)
	case !counted && (l.undecided || l.exit == Fatal || elapsed > wary):
		l.finish(v, o)
	}
}

func (l *Loop) affordable(v *level, o outlook) bool {
	allowance, least := l.watcher.allowance(l.at), trifle
	if o.uneven != nil {
		allowance = max(allowance, patient)
	}
	if l.taped {
		least = taped
	} else if v.closed[2].added() > 0 {
		least = gathering
	}
	return float64(l.end-l.iteration)*float64(v.pace()) < float64(max(allowance-time.Since(l.watcher.began), least))
}

// finish ends a loop whose count is unknown.
func (l *Loop) finish(v *level, o outlook) {
	if l.ending {
		return
	}
	l.ending = true
	oldest := &v.closed[0]
	growth := oldest.added()
	if growth > 0 {
		growth = min(growth, l.watcher.engine.Survey(oldest.from, oldest.to).Kept)
	}
	l.note(func(c *Cut) {
		c.Uncounted, c.Endless, c.Unsteady = true, l.exit == Fatal, !o.steady
		c.Growth = max(growth, 0) / v.stride
	})
}

// skip passes over as many of a level's windows as is safe, but not over the end of a longer one.
func (l *Loop) skip(i int, o outlook) {
	v, windows := l.levels[i], o.safe
	if i+1 < len(l.levels) {
		windows = min(windows, (l.levels[i+1].open.end-l.iteration)/v.stride-1)
	}
	oldest := v.closed[0]
	if windows <= 0 || oldest.made() == 0 {
		return
	}
	level := oldest.from.Collections >= l.start.Collections+2
	left, understood := l.leftovers(v, o, level)
	if !understood {
		return
	}
	windows = l.watcher.engine.Repeat(oldest.from, oldest.to, left, windows, level)
	if windows == 0 {
		return
	}
	l.iteration += windows * v.stride
	l.advance(v, o, float64(windows))
	l.note(func(c *Cut) {
		c.Growth = max(c.Growth, left.Kept/v.stride)
		c.Saved += float64(windows*v.stride) * v.pace().Seconds()
		if o.uneven != nil && c.Unforeseen == nil {
			c.Unforeseen = &o.uneven.At
		}
	})
	now := l.watcher.engine.Mark()
	for _, restarted := range l.levels[:i+1] {
		restarted.closed, restarted.setbacks = nil, 0
		restarted.begin(l, now)
	}
}

// leftovers finds the values that account for the growth of a level's oldest window, and reports whether it has.
func (l *Loop) leftovers(v *level, o outlook, level bool) (left engine.Leftovers, understood bool) {
	oldest := &v.closed[0]
	if o.collected || oldest.added() == 0 {
		return left, true
	}
	if v.open.from.Collections < v.collectionDue {
		return left, false
	}
	left = l.watcher.engine.Survey(oldest.from, oldest.to)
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
		if !level {
			v.collectionDue = v.open.from.Collections + 1
		}
		return engine.Leftovers{}, level
	}
	return left, left.Reachable-before.reachable == left.Kept*((l.iteration-before.iteration)/v.stride) && left.Kept+left.Garbage == oldest.added()
}

// advance moves the counters on by some windows, and notes what the other probes should see next.
func (l *Loop) advance(v *level, o outlook, windows float64) {
	l.gains, v.expected = map[*Probe]float64{}, map[*Probe]float64{}
	moved := map[unsafe.Pointer]bool{} // several lines may add to one place
	for p, t := range o.trends {
		switch place := l.counters[p].place; {
		case p.Kind != Counter && p.Kind != Amount:
			v.expected[p] = t[2] + (windows+1)*t.slope()
		case !place.IsValid():
			l.gains[p] = windows * t.slope()
		case !moved[place.Addr().UnsafePointer()]:
			moved[place.Addr().UnsafePointer()] = true
			add(place, windows*t.slope())
		}
	}
}
