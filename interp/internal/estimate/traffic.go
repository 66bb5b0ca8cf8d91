package estimate

import (
	"cmp"
	"slices"

	"gokernel/interp/internal/source"
)

// This file has what loops do in a trial of spilling.

// trafficRepeats reports whether a level's windows show what the next ones would move. Until they do, the loop is run.
func (l *loop) trafficRepeats(v *level, spent steps) bool {
	if !l.pass.fork.Spills() {
		return true
	}
	// The spiller's choices need not have the loop's period, so a loop that churns is watched for a while, to take the mean.
	return spent > patient || !l.withinCycle(v) && (v.churn() == 0 || spent > wary)
}

// withinCycle reports whether the level's windows are only a part of a pass over some data.
func (l *loop) withinCycle(v *level) bool {
	return l.pass.fork.ReadsBefore(v.closed[0].from, v.closed[2].from, v.closed[2].to)
}

// noteChurn precedes the closing of a window.
func (v *level) noteChurn(w *window) {
	if len(v.closed) == 0 || v.closed[len(v.closed)-1].made() != w.made() {
		v.churns = append(v.churns[:0], w.from.Churn)
	}
	v.churns = append(v.churns, w.to.Churn)
}

// churn is the mean of the later half of the like windows, which leaves out a warm-up.
func (v *level) churn() int64 {
	if len(v.churns) < 2 {
		return 0
	}
	last := len(v.churns) - 1
	return max(v.churns[last]-v.churns[last/2], 0) / int64(last-last/2)
}

// A meter follows what has moved during a loop.
type meter struct {
	readings []reading // from the last iteration before anything moved; the bytes rise evenly between two
	inner    rate      // the busiest of the loops within it
}

type reading struct{ iteration, moved int64 }

func (l *loop) read(iteration, moved int64) {
	switch {
	case l.pass.trial == nil:
	case moved == l.start.Moved:
		l.readings = append(l.readings[:0], reading{iteration, moved})
	case len(l.readings) == 0:
		l.readings = append(l.readings, reading{0, l.start.Moved}, reading{iteration, moved})
	default:
		l.readings = append(l.readings, reading{iteration, moved})
	}
}

// meterSkip precedes the moving on of a loop by some windows, each of which keeps some bytes.
func (l *loop) meterSkip(v *level, windows, kept int64) {
	if !l.pass.fork.Spills() {
		return
	}
	if l.withinCycle(v) {
		l.pass.record(func(r *Report) { r.trafficUnknown = true })
	}
	before, after, churn := v.open.from.Moved, l.pass.fork.Mark().Moved, v.churn()
	if kept > 0 { // what is kept moves only once the device is full
		roomy := min(max(windows-(after-before-churn*windows)/kept, 0), windows)
		l.read(l.iteration+roomy*v.length, before+churn*roomy)
	}
	l.read(l.iteration+windows*v.length, after)
}

// A rate is what a loop moves once it has settled: in the later half of its iterations, from the first that moves anything.
type rate struct {
	at                source.Position
	bytes, iterations int64
}

func (l *loop) rate() rate {
	if l.iteration < 2 || len(l.readings) == 0 {
		return l.inner
	}
	first, last := l.readings[0], l.readings[len(l.readings)-1]
	middle := (first.iteration + last.iteration) / 2
	i, found := slices.BinarySearchFunc(l.readings, middle, func(r reading, at int64) int { return cmp.Compare(r.iteration, at) })
	moved := l.readings[i].moved
	if !found {
		before, after := l.readings[i-1], l.readings[i]
		moved -= int64(float64(after.moved-before.moved) / float64(after.iteration-before.iteration) * float64(after.iteration-middle))
	}
	return rate{l.at, last.moved - moved, max(last.iteration-middle, 1)}
}

// noteRate follows the end of a loop. Only the outermost that repeats counts, since an inner one's first run may be a warm-up.
func (g *goroutine) noteRate(ended *loop) {
	if !g.pass.fork.Spills() {
		return
	}
	// The end of the last iteration has not been flushed yet, so it only counts if the first is the only other.
	if ended.iteration == 2 && len(ended.readings) > 0 && ended.readings[len(ended.readings)-1].iteration == 1 {
		ended.read(ended.iteration, g.pass.fork.Mark().Moved)
	}
	if n := len(g.running); n > 0 {
		g.running[n-1].inner.raise(ended.rate())
	} else {
		g.pass.record(func(r *Report) { r.busiest.raise(ended.rate()) })
	}
}

func (r *rate) raise(other rate) {
	if other.iterations > 0 && other.bytes >= r.bytes {
		*r = other
	}
}
