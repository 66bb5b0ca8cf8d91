package stride

import (
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/source"
)

// A Loop is one execution of a loop statement. Only its goroutine uses it.
type Loop struct {
	watcher        *Watcher
	header         *Probe
	at             source.Position
	start          engine.Mark
	iteration, run int64    // those that are over, and those of them that were not skipped
	levels         []*level // none until there is a reason to watch
	counters       map[*Probe]counter
	gains          map[*Probe]float64 // what the last skip adds to the counters

	end     int64 // the iteration at which it is due to end, or 0
	lagging bool  // whether its condition reads something that skips do not move

	exit      Exit // the highest that it has passed
	taped     bool // whether a gradient is being taken through it
	undecided bool // whether it has compared tensor values
	ending    bool
	report    *Cut
}

// Observe tells the loop what a probe inside it has seen.
func (l *Loop) Observe(p *Probe, s Sample) {
	for _, v := range l.levels {
		if _, seen := v.open.samples[p]; !seen {
			v.open.samples[p] = s
		}
	}
}

// Wants reports whether Observe would take note. What the shortest window has seen, the others have too.
func (l *Loop) Wants(p *Probe) bool {
	if len(l.levels) == 0 {
		return false
	}
	_, seen := l.levels[0].open.samples[p]
	return !seen
}

// Iteration is the number of those that are over.
func (l *Loop) Iteration() int64 { return l.iteration }

// Undecided tells the loop of a comparison of tensor values inside it.
func (l *Loop) Undecided() { l.undecided = true }

// Count tells the loop of a number in memory that has been added to.
func (l *Loop) Count(p *Probe, place reflect.Value) { l.counters[p] = counter{place: place} }

// Carry tells the loop of a number that goes on to its next iteration in a register.
func (l *Loop) Carry(p *Probe, v reflect.Value) { l.counters[p] = counter{last: Number(v)} }

// Advanced gives the carried number as Lap has left it.
func (l *Loop) Advanced(p *Probe, v reflect.Value) reflect.Value {
	advanced := reflect.New(v.Type()).Elem()
	if advanced.Set(v); l.gains[p] != 0 {
		add(advanced, l.gains[p])
	}
	return advanced
}

// Passes tells the loop of a way out that it has come to, and reports whether it must take it.
func (l *Loop) Passes(exit Exit) (leave bool) {
	l.exit = max(l.exit, exit)
	return l.ending && exit == l.exit
}

// Leave ends the loop, at the end of an iteration or before it.
func (l *Loop) Leave(atEnd bool) {
	if atEnd {
		l.iteration, l.run = l.iteration+1, l.run+1
	}
	if l.report != nil {
		l.note(func(*Cut) {})
	}
}

// Lap ends an iteration, and may skip some. It reports whether the goroutine must stop, since nothing would end the loop.
func (l *Loop) Lap() (stop bool) {
	l.iteration, l.run, l.gains = l.iteration+1, l.run+1, nil
	now := l.watcher.engine.Mark()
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
	for _, lower := range l.levels[:top] { // or its ballast could go to a value of the window that has closed
		lower.closed = nil
	}
	if len(l.levels[top].closed) == 3 && l.exit != Exhaustion {
		l.consider(top, now)
	}
	l.ending = l.ending || l.lagging && l.iteration >= l.end
	return l.ending && l.exit == Fatal
}

func (l *Loop) addLevel(stride int64, now engine.Mark) {
	v := &level{stride: stride, changes: map[*Probe]int64{}}
	v.begin(l, now)
	l.levels = append(l.levels, v)
}

// lagged notes that a skip has not moved what a probe reads, such as the length of a slice.
func (l *Loop) lagged(p *Probe) {
	if p.Ends == l.header && l.end > 0 {
		l.lagging = true
		return
	}
	l.note(func(c *Cut) { c.Unforeseen, c.Lagged = &p.At, true })
}
