package estimate

import (
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/interp/internal/source"
)

// A loop is one execution of a loop statement. Only its goroutine uses it.
type loop struct {
	*goroutine
	header         *probe
	at             source.Position // where the report places it
	start          engine.Mark
	iteration, run int64    // the iterations that are over, and those of them that were not skipped
	flushes        int64    // the engine's, when the last of them ended
	levels         []*level // none until it makes a tensor or compares tensor values
	counters       map[*probe]counter
	gains          map[*probe]float64 // what the last skip adds to the counters in registers

	end     int64 // the iteration at which it is due to end, or 0
	lagging bool  // its condition reads something that skips do not move, so it must be ended at end

	meter

	bestExit  exit // the last in order of those that it has come to
	taped     bool // a gradient is being taken through it
	undecided bool // it has compared tensor values
	ending    bool // it must take bestExit when it next comes to it
	yields    bool // its iterations feed a caller of iter.Pull, which would miss any that were skipped
	wasCut    bool
	guessed   bool // a skip has passed over something unforeseen, so running the rest would not make the figures whole
}

func newLoop(g *goroutine, header *probe, at source.Position) *loop {
	return &loop{goroutine: g, header: header, at: at, start: g.pass.fork.Mark(), taped: tape.Open(), counters: map[*probe]counter{}}
}

func (l *loop) observe(p *probe, s sample) {
	for _, v := range l.levels {
		seen := v.open.samples[p]
		if seen == nil {
			v.open.samples[p] = newSeries(s)
		} else {
			seen.add(s)
		}
	}
}

// wants reports whether a window has no sample of the probe yet. What the shortest window has seen, the others have too.
func (l *loop) wants(p *probe) bool { return len(l.levels) > 0 && l.levels[0].open.samples[p] == nil }

// advanced gives a number that a register carries, with what the last skip has added to it.
func (l *loop) advanced(p *probe, v reflect.Value) reflect.Value {
	advanced := reflect.New(v.Type()).Elem()
	advanced.Set(v)
	if l.gains[p] != 0 {
		add(advanced, l.gains[p])
	}
	return advanced
}

// passes tells the loop of a way out that it has come to, and reports whether it must take it.
func (l *loop) passes(way exit) (leave bool) {
	l.bestExit = max(l.bestExit, way)
	return l.ending && way == l.bestExit
}

// leave ends the loop, at the end of an iteration or before it.
func (l *loop) leave(atEnd bool) {
	if atEnd {
		l.iteration, l.run = l.iteration+1, l.run+1
	}
	if l.wasCut {
		l.note(func(*cut) {})
	}
}

// endIteration may skip some iterations. It reports whether the goroutine must stop, since nothing would end the loop.
func (l *loop) endIteration(accumulating bool) (stop bool) {
	l.spend(iterationSteps)
	l.iteration, l.run, l.gains = l.iteration+1, l.run+1, nil
	now := l.pass.fork.Mark()
	l.read(l.iteration, now.Moved)
	flushes := max(l.flushes, l.start.Flushes)
	l.flushes = now.Flushes
	if l.yields {
		return false
	}
	if len(l.levels) == 0 {
		if now.Made != l.start.Made || l.undecided {
			l.addLevel(1, now)
		}
		return false
	}
	top := 0
	for i, v := range l.levels {
		if v.open.end == l.iteration {
			v.close(l, now)
			top = i
		}
	}
	// The lower levels start afresh, or a skip of theirs could charge its bytes to a value of the longer window that has just closed.
	for _, lower := range l.levels[:top] {
		lower.closed = nil
	}
	// Iterations that only record show nothing of the flush to come. After this many there has been one.
	if accumulating && now.Flushes == flushes && l.run <= engine.MostAccumulated {
		l.levels[top].closed = nil
	}
	if len(l.levels[top].closed) == 3 && l.bestExit != exhaustion {
		l.consider(top, now)
	}
	l.ending = l.ending || l.lagging && l.iteration >= l.end
	return l.ending && l.bestExit == fatal
}

func (l *loop) addLevel(length int64, now engine.Mark) {
	v := &level{length: length, changes: map[*probe]int64{}}
	v.begin(l, now)
	l.levels = append(l.levels, v)
}

// surprised notes that a probe has an unexpected value after a skip. Either the skip did not move what
// the probe reads, such as the length of a slice of tensors, or the probe only seemed to stand still.
func (l *loop) surprised(p *probe, moving bool) {
	if moving && p.ends == l.header && l.end > 0 {
		l.lagging = true
		return
	}
	l.note(func(c *cut) { c.unforeseen, c.surprised = earlier(c.unforeseen, p), true })
}
