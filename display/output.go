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

// content is what an output shows. The output's lock is held during its methods.
type content interface {
	// onDevice reports whether reading would wait for the device.
	onDevice() bool
	// receive takes in what has been computed already, and lets go of it.
	receive()
	// read lets go of the tensors that it has read, even if it panics.
	read() figure.Figure
}

// An output is one place on the screen that is updated. The zero output has not appeared yet.
type output struct {
	mu       sync.Mutex
	content  content
	throttle throttle
	timer    *time.Timer // nil while it is at rest

	id        string
	clearings int64         // as many as there had been when it appeared
	changed   bool          // since it was last drawn
	latest    figure.Figure // on the screen
	isDraft   bool          // whether that is still to be drawn in full
	sent      int           // the bytes of what is on the screen
	inCell    bool          // whether a cell's end will settle it
	callers   map[int64]bool
	warned    bool
	updates   int // on the null screen
}

// update applies a change, and draws it if that is due.
func (o *output) update(c content, change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.inCell {
		o.enterCell()
	}
	if caller := goid.Get(); !o.callers[caller] && len(o.callers) < mostCallers {
		o.callers[caller] = true
	}
	change()
	o.content, o.changed = c, true
	defer o.wake()
	if time.Until(o.throttle.due) > 0 {
		return
	}
	o.rest()
	if c.onDevice() { // the solver's own work is no cost of ours
		flush()
		_ = engine.Current().Wait() // reading meets the same error
	}
	start := time.Now()
	o.draw(true)
	o.throttle.measured(time.Since(start) + time.Duration(o.sent)*sendingAByte)
	o.throttle.pause(time.Now())
}

// enterCell gives a new cell an output of its own. A goroutine that has outlived its cell keeps the old one.
func (o *output) enterCell() {
	o.inCell = screen.AtCellEnd(o.settle)
	if o.inCell && !o.callers[goid.Get()] {
		o.id, o.throttle.due = "", time.Time{}
	}
	if o.callers == nil || o.inCell && o.id == "" && len(o.callers) == mostCallers {
		o.callers = map[int64]bool{}
	}
}

// catchUp draws the last change of a loop that has ended or slowed, so that its tensors go while the cell runs on.
func (o *output) catchUp() {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch wait := time.Until(o.throttle.due.Add(lateness)); {
	case o.timer == nil:
	case wait > 0:
		o.timer.Reset(wait)
	case o.changed:
		o.draw(o.inCell)
		o.throttle.pause(time.Now())
		o.timer.Reset(time.Until(o.throttle.due.Add(lateness)))
	default:
		o.rest()
	}
}

// settle shows the last state in full.
func (o *output) settle() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drawInFull()
	o.rest()
	o.inCell = false
}

// drawInFull replaces a picture that is out of date, or only a draft.
func (o *output) drawInFull() {
	if o.changed {
		o.draw(false)
	} else if o.isDraft {
		o.send(o.latest, false)
	}
}

func (o *output) wake() {
	if o.timer == nil {
		o.timer = time.AfterFunc(time.Until(o.throttle.due.Add(lateness)), o.catchUp)
	}
}

func (o *output) rest() {
	if o.timer != nil {
		o.timer.Stop()
	}
	o.timer = nil
	o.throttle.rest()
}

// draw never fails: a solve is worth more than its picture.
func (o *output) draw(draft bool) {
	o.changed = false
	f, failure := aside(o.content.read)
	if failure != nil {
		err, _ := failure.(error)
		if (!o.warned || !draft) && !engine.WasInterrupted(err) {
			fmt.Fprintln(os.Stderr, "display: the latest picture could not be drawn:", failure)
		}
		if o.warned = true; o.isDraft {
			f = o.latest
		}
	}
	if f != nil {
		o.send(f, draft)
	}
}

func (o *output) send(f figure.Figure, draft bool) {
	o.latest, o.isDraft = f, draft
	b := f.Bundle(draft)
	o.sent = sizeOf(b)
	if o.id != "" && o.clearings == clearings.Load() {
		screen.Replace(o.id, b)
		return
	}
	o.id, o.clearings = uuid.NewString(), clearings.Load()
	screen.ShowAs(o.id, b)
}

func sizeOf(b screen.Bundle) (bytes int) {
	for _, form := range b {
		bytes += reflect.ValueOf(form).Len()
	}
	return bytes
}
