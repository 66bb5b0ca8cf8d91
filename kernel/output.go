package kernel

import (
	"sync"
	"time"

	"gokernel/kernel/internal/stdio"
	"gokernel/kernel/internal/wire"
)

// updateDelay keeps a display that a tight loop updates within the server's message rate.
const updateDelay = 50 * time.Millisecond

type streamContent struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// output sends what is printed and displayed, in order, to the running or the latest cell.
type output struct {
	iopub   *iopub
	models  *models
	capture *stdio.Capture // calls stream, so it must not be flushed with mu held

	mu      sync.Mutex
	cell    wire.Parent
	muted   bool
	pace    pace
	updates map[string]displayContent // the latest unsent update for each display ID

	began      time.Time      // when the running cell did, or zero
	areas      map[*area]bool // those of panels
	collecting []*area        // the last of them gets all output
	relays     []*relay       // the oldest first
}

func newOutput(iopub *iopub, models *models) *output {
	o := &output{iopub: iopub, models: models, updates: map[string]displayContent{}, areas: map[*area]bool{}}
	o.capture = stdio.New(o.stream)
	return o
}

// beginCell directs output from now on to a new cell.
func (o *output) beginCell(cell wire.Parent) {
	o.capture.Flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cell, o.pace = cell, pace{} // the server also counts afresh after each idle status
	o.began = time.Now()
}

// setMuted says whether output from now on is discarded.
func (o *output) setMuted(muted bool) {
	o.flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.muted = muted
}

// flush sends all that is waiting, at the end of a cell.
func (o *output) flush() {
	o.capture.FlushAll()
	o.sendUpdates()
}

// show sends a message after what has been printed and updated so far. It holds back a caller that is too fast.
func (o *output) show(messageType string, content any) {
	o.capture.Flush()
	o.sendUpdates()
	o.send(messageType, content)

	o.mu.Lock()
	pause := o.pace.pause()
	o.mu.Unlock()
	time.Sleep(pause)
}

// update sends a display's new content soon, unless newer content replaces it first.
func (o *output) update(content displayContent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.muted {
		return
	}
	if len(o.updates) == 0 {
		time.AfterFunc(updateDelay, o.sendUpdates)
	}
	o.updates[content.Transient.ID] = content
}

func (o *output) sendUpdates() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, content := range o.updates {
		o.route(content)
		o.pace.count(0)
	}
	clear(o.updates)
}

func (o *output) stream(name, text string) (size int) {
	return o.send("stream", streamContent{Name: name, Text: text})
}

func (o *output) send(messageType string, content any) (size int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.muted {
		return 0
	}
	if len(o.collecting) > 0 {
		a := o.collecting[len(o.collecting)-1]
		a.add(content)
		o.sendSoon(a)
		return 0
	}
	size = o.iopub.publish(messageType, o.cell, content)
	if messageType == "stream" {
		o.pace.count(size)
	} else {
		o.pace.count(0)
	}
	return size
}
