package display

import (
	"fmt"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/petermattis/goid"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
)

const (
	// lateness is how long after it was due that a change is drawn without another call.
	lateness = 500 * time.Millisecond
	// mostCallers bounds the memory of a loop that starts a goroutine for each update.
	mostCallers = 1024
)

// content is what a place shows. The place's lock is held during its methods.
type content interface {
	// onDevice reports whether reading would wait for the device.
	onDevice() bool
	// read lets go of the tensors that it has read, even if it panics.
	read() figure.Figure
}

// A place is one output that is updated. The zero place has not appeared yet.
type place struct {
	mu       sync.Mutex
	content  content
	throttle throttle
	timer    *time.Timer // nil while the place is at rest

	id        string
	clearings int64         // as many as there had been when it appeared
	changed   bool          // since it was last drawn
	draft     figure.Figure // on the screen, and still to be drawn in full
	sent      int           // the bytes of what is on the screen
	inCell    bool          // whether a cell's end will settle it
	callers   map[int64]bool
	warned    bool
}

// update applies a change, and draws it if that is due.
func (p *place) update(c content, change func()) {
	if engine.Rehearsing() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.inCell {
		p.enterCell()
	}
	if caller := goid.Get(); !p.callers[caller] && len(p.callers) < mostCallers {
		p.callers[caller] = true
	}
	change()
	p.content, p.changed = c, true
	defer p.wake()
	if time.Until(p.throttle.due) > 0 {
		return
	}
	p.rest()
	if c.onDevice() { // the solver's own work is no cost of ours
		flush()
		_ = engine.Wait() // reading meets the same error
	}
	start := time.Now()
	p.draw(true)
	p.throttle.measured(time.Since(start) + time.Duration(p.sent)*sendingAByte)
	p.throttle.pause(time.Now())
}

// enterCell gives a new cell an output of its own. A goroutine that has outlived its cell keeps the old one.
func (p *place) enterCell() {
	if p.inCell = screen.AtCellEnd(p.settle); p.inCell && !p.callers[goid.Get()] {
		p.id, p.throttle.due = "", time.Time{}
	}
	if p.callers == nil || p.inCell && p.id == "" && len(p.callers) == mostCallers {
		p.callers = map[int64]bool{}
	}
}

// catchUp draws the last change of a loop that has ended or slowed, so that its tensors go while the cell runs on.
func (p *place) catchUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch wait := time.Until(p.throttle.due.Add(lateness)); {
	case p.timer == nil:
	case wait > 0:
		p.timer.Reset(wait)
	case p.changed:
		p.draw(p.inCell)
		p.throttle.pause(time.Now())
		p.timer.Reset(time.Until(p.throttle.due.Add(lateness)))
	default:
		p.rest()
	}
}

// settle shows the last state in full.
func (p *place) settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed {
		p.draw(false)
	} else if p.draft != nil {
		p.send(p.draft, false)
	}
	p.rest()
	p.inCell = false
}

func (p *place) wake() {
	if p.timer == nil {
		p.timer = time.AfterFunc(time.Until(p.throttle.due.Add(lateness)), p.catchUp)
	}
}

func (p *place) rest() {
	if p.timer != nil {
		p.timer.Stop()
	}
	p.timer = nil
	p.throttle.rest()
}

// draw never fails: a solve is worth more than its picture.
func (p *place) draw(draft bool) {
	p.changed = false
	f, failure := aside(p.content.read)
	if failure != nil {
		if !p.warned || !draft {
			fmt.Fprintln(os.Stderr, "display: the latest picture could not be drawn:", failure)
		}
		p.warned, f = true, p.draft
	}
	if f != nil {
		p.send(f, draft)
	}
}

func (p *place) send(f figure.Figure, draft bool) {
	if p.draft = nil; draft {
		p.draft = f
	}
	b := f.Bundle(draft)
	if p.sent = sizeOf(b); p.id != "" && p.clearings == clearings.Load() {
		screen.Replace(p.id, b)
		return
	}
	p.id, p.clearings = uuid.NewString(), clearings.Load()
	screen.ShowAs(p.id, b)
}

func sizeOf(b screen.Bundle) (bytes int) {
	for _, form := range b {
		bytes += reflect.ValueOf(form).Len()
	}
	return bytes
}
