package display

import (
	"fmt"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/units"
)

// rateMemory is about how far back the rate looks, so that a slow start is soon forgotten.
const rateMemory = 3 * time.Second

// A Bar shows how far a loop has come, its rate, the time left, and the memory that tensors take.
// It never waits for the device, which may be up to 100 ms of work behind it.
type Bar struct{ state engine.Local[bar] }

type bar struct {
	output output
	shown  figure.Progress

	start, drawn, latest tally
	completed            bool
}

// A tally is the steps that were done at some time.
type tally struct {
	done int
	at   time.Time
}

// Progress shows a bar for a loop of total steps, or of 0 if that is not known. It takes a [Title].
//
//	bar := display.Progress(n)
//	for range n {
//		x = step(x)
//		bar.Step()
//	}
func Progress(total int, options ...Option) *Bar {
	s := settings{}.with(options...)
	if total < 0 {
		panic(misuse("Progress", "want a total of 0 or more, got %d", total))
	}
	if s != (settings{title: s.title}) {
		panic(misuse("Progress", "the only option of a progress bar is Title"))
	}
	b := &Bar{}
	b.own().shown = figure.Progress{Title: s.title, Total: total}
	b.Set(0)
	return b
}

// Step counts one more step as done.
func (b *Bar) Step() {
	state := b.own()
	currentScreen().update(&state.output, state, func() { state.reach(state.latest.done + 1) })
}

// Set says how many steps are done. Going back starts the clock again, so one bar can serve an inner loop.
func (b *Bar) Set(done int) {
	if done < 0 {
		panic(misuse("Bar.Set", "want 0 or more steps, got %d", done))
	}
	state := b.own()
	currentScreen().update(&state.output, state, func() { state.reach(done) })
}

// own copies only what String tells.
func (b *Bar) own() *bar {
	return b.state.Get(func(copied, original *bar) {
		original.output.mu.Lock()
		defer original.output.mu.Unlock()
		copied.shown, copied.latest = original.shown, original.latest
	})
}

func (b *bar) reach(done int) {
	now := tally{done, time.Now()}
	if done < b.latest.done || b.output.id == "" { // or it is new in this cell
		b.start, b.drawn, b.shown.Rate = now, now, 0
	}
	b.latest = now
	if done == b.shown.Total && !b.completed { // a compiled program may end straight after
		b.completed, b.output.throttle.due = true, time.Time{}
	}
}

func (b *bar) onDevice() bool { return false }

func (*bar) receive() {}

func (b *bar) read() figure.Figure {
	p := &b.shown
	p.Done, p.Elapsed, p.MeanRate = b.latest.done, b.latest.at.Sub(b.start.at), b.latest.rateSince(b.start)
	if lately := b.latest.rateSince(b.drawn); lately > 0 {
		weight := min(b.latest.at.Sub(b.drawn.at).Seconds()/min(p.Elapsed, rateMemory).Seconds(), 1)
		p.Rate, b.drawn = p.Rate+(lately-p.Rate)*weight, b.latest
	}
	if device, allocated := engine.Current().MainDevice(); device == "cpu" {
		p.Memory = "tensor memory " + units.Format(allocated)
	} else if device != "" {
		p.Memory = "GPU memory " + units.Format(allocated)
	}
	if t := engine.Current().Traffic(); t.Out+t.In > 0 {
		p.Memory += fmt.Sprintf(", spilled %s and fetched %s", units.Format(t.Out), units.Format(t.In))
	}
	return *p
}

func (t tally) rateSince(earlier tally) float64 {
	if !t.at.After(earlier.at) {
		return 0
	}
	return float64(t.done-earlier.done) / t.at.Sub(earlier.at).Seconds()
}
