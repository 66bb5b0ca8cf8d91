package stride

import (
	"math"
	"time"

	"gokernel/internal/compute/engine"
)

// A level watches a loop in windows of some iterations. Each level's stride is a multiple of the one below.
type level struct {
	stride int64
	open   window
	closed []window // the last three, all since the last skip
	// expected has the values that the first window after a skip should see, if all counters have followed.
	expected map[*Probe]float64
	changes  map[*Probe]int64 // the iteration at which each comparison was last due to change
	setbacks int              // windows in a row after which nothing could be skipped

	surveyed      survey
	collectionDue int // no survey is worth its time before there have been that many
}

// A survey is the bytes that could be reached at some iteration.
type survey struct{ iteration, reachable int64 }

type window struct {
	end      int64 // the iteration
	from, to engine.Mark
	samples  map[*Probe]Sample // the first of each probe, or a counter's last
	began    time.Time
	run      int64         // iterations that were not skipped, before it
	pace     time.Duration // of its own
}

func (v *level) begin(l *Loop, now engine.Mark) {
	v.open = window{end: l.iteration + v.stride, from: now, samples: map[*Probe]Sample{}, began: time.Now(), run: l.run}
}

func (v *level) close(l *Loop, now engine.Mark) {
	w := v.open
	w.to, w.pace = now, time.Since(w.began)/time.Duration(l.run-w.run)
	for p, counter := range l.counters {
		w.samples[p] = Sample{Value: counter.value()}
	}
	for p, value := range v.expected {
		if s, seen := w.samples[p]; seen && math.Abs(s.Value-value) > 1e-6*math.Abs(value)+1e-9 {
			l.lagged(p)
		}
	}
	v.expected = nil
	v.closed = append(v.closed[max(len(v.closed)-2, 0):], w)
	v.begin(l, now)
}

// An outlook is what three windows say of those to come.
type outlook struct {
	steady    bool
	collected bool  // whether it is steady only in that collections bring it back to one level
	safe      int64 // windows that would be like them
	remaining int64 // windows to the loop's end, or never
	awaited   int64 // windows until a length reaches what it is compared with, or never
	fatal     bool  // whether that end is a panic
	period    int64 // the shortest of what recurs, in windows, or never
	uneven    *Probe
	trends    map[*Probe]trend // of all that moves evenly
}

func (v *level) outlook(l *Loop) outlook {
	a, b, c := &v.closed[0], &v.closed[1], &v.closed[2]
	o := outlook{safe: never, remaining: never, awaited: never, period: never, trends: map[*Probe]trend{}}
	o.collected = a.to.Floor == b.to.Floor && b.to.Floor == c.to.Floor && a.to.Collections < b.to.Collections && b.to.Collections < c.to.Collections
	o.steady = a.made() == b.made() && b.made() == c.made() && len(a.samples) == len(c.samples) && len(b.samples) == len(c.samples) &&
		(o.collected || a.growth() == b.growth() && b.growth() == c.growth() && min(c.growth()[0], c.growth()[1]) >= 0)
	for p, last := range c.samples {
		first, inFirst := a.samples[p]
		second, inSecond := b.samples[p]
		t := trend{first.Value, second.Value, last.Value}
		switch {
		case !inFirst || !inSecond:
			o.steady = false
		case p.Kind == Outside, first.Divisor != last.Divisor:
			o.noteUneven(p)
		case first == second && second == last, p.Kind == Amount && !t.even():
		case !t.even(), p.Kind == Element && (last.Unlike || t.slope() < 0):
			o.noteUneven(p)
		default:
			o.trends[p] = t
			v.foresee(l, &o, p, last)
		}
	}
	return o
}

func (w *window) made() uint64 { return w.to.Made - w.from.Made }

func (w *window) added() int64 { return w.growth()[0] + w.growth()[1] }

func (w *window) growth() [2]int64 {
	return [2]int64{w.to.Device - w.from.Device, w.to.Host - w.from.Host}
}

// noteUneven keeps the earliest line, so that the report does not vary.
func (o *outlook) noteUneven(p *Probe) {
	if o.uneven == nil || p.At.Line < o.uneven.At.Line {
		o.uneven = p
	}
}

// foresee takes in a probe that moves evenly. The window before the one whose first value differs may differ further on.
func (v *level) foresee(l *Loop, o *outlook, p *Probe, last Sample) {
	t, until := o.trends[p], int64(never)
	switch {
	case p.Kind == Counter, p.Kind == Amount:
	case p.Kind == Division:
		if period := t.period(last.Divisor); period > 1 {
			o.period, until = min(o.period, period), t.untilWrap(last.Divisor)
		}
	case p.Ends == l.header && l.lagging:
	case p.Ends == l.header:
		if until = t.untilZero(); until > 0 && until < o.remaining {
			o.remaining, o.fatal = until, p.Exit == Fatal
		}
	default:
		if until = t.untilZero(); p.OfLength {
			o.awaited = min(o.awaited, until)
		}
		if due := l.iteration + until*v.stride; until > 0 && until < never/v.stride {
			if before := v.changes[p]; before > 0 && due > before+v.stride && before <= l.iteration { // as when a counter starts again
				o.period = min(o.period, (due-before)/v.stride)
			}
			v.changes[p] = due
		}
	}
	if until < never {
		o.safe = min(o.safe, max(until-2, 0))
	}
}

// pace is the time of an iteration. The best of three leaves out planning and collections.
func (v *level) pace() time.Duration {
	return min(v.closed[0].pace, v.closed[1].pace, v.closed[2].pace)
}
