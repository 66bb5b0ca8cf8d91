package display

import (
	"fmt"

	"github.com/petermattis/goid"

	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
)

func init() { figure.Register(stateOf) }

// stateOf shows a display as a cell's result. It gives nil for any other value, and for one that has nothing to show yet.
func stateOf(value any) screen.Bundle {
	var o *output
	switch d := value.(type) {
	case *Bar:
		o = &d.own().output
	case *History:
		o = &d.own().output
	case *View:
		o = &d.own().output
	default:
		return nil
	}
	b := o.state()
	if b != nil {
		b["text/plain"] = fmt.Sprint(value)
	}
	return b
}

// state also moves a display that a goroutine is still updating, since a page that has been reloaded has lost its place.
func (o *output) state() screen.Bundle {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.latest == nil {
		return nil
	}
	o.drawInFull()
	if !o.callers[goid.Get()] {
		o.clearings = -1 // as if it had been cleared
	}
	return o.latest.Bundle(false)
}
