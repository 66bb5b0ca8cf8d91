package display

import (
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/frontend/widget"
)

// A surface is where displays go.
type surface interface {
	show(func() screen.Bundle)
	clear()
	// showPanel reports false, and does nothing, where there are no controls.
	showPanel(widget.Panel) bool
	// update applies a change to an output's content, and draws it when it sees fit.
	update(o *output, c content, change func())
}

// screens holds nil for the process's screen. An estimate gets a null screen.
var screens engine.Local[surface]

func currentScreen() surface {
	if s := *screens.Get(func(copied, _ *surface) { *copied = nullScreen{engine.Current()} }); s != nil {
		return s
	}
	return processScreen{}
}

type processScreen struct{}

// clearings tells an output that it is gone from the screen.
var clearings atomic.Int64

func (processScreen) show(bundle func() screen.Bundle) { screen.Show(bundle()) }

func (processScreen) clear() {
	screen.Clear()
	clearings.Add(1)
}

func (processScreen) showPanel(p widget.Panel) bool { return widget.Show(p) }

func (processScreen) update(o *output, c content, change func()) { o.update(c, change) }

// A nullScreen shows nothing, but has the device do what showing would. It goes by counts and not by the clock.
type nullScreen struct{ engine *engine.Engine }

func (nullScreen) show(func() screen.Bundle) {}

func (nullScreen) clear() {}

func (nullScreen) showPanel(widget.Panel) bool { return false }

// update reads the first change, the third and the last, since a real loop has both iterations that draw and ones that do not.
func (s nullScreen) update(o *output, c content, change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	read := func() {
		if o.changed && c.onDevice() {
			_, _ = aside(c.read) // as on a real screen, a failure is not the cell's
		}
		o.changed = false
	}
	c.receive()
	change()
	o.changed, o.updates = true, o.updates+1
	if o.updates == 1 {
		screen.AtCellEnd(func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			if engine.Current() == s.engine { // or the estimate was only part of the cell, and is over
				read()
			}
		})
	}
	if (o.updates == 1 || o.updates == 3) && c.onDevice() {
		flush()
		read()
	}
}
