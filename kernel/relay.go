package kernel

import (
	"slices"
	"time"
)

// A reloaded page ignores updates of the displays that it has read from the notebook's file, but it does ask for
// widgets. So while a cell runs on, each display that it updates becomes the view of an area.
const (
	// relayAfter spares a short cell the change.
	relayAfter = time.Second
	// leastRefresh is the least time between two renewals of a view's other forms, which an export shows. Each flickers.
	leastRefresh = 15 * time.Second
	// mostRelays is how many of the latest stay open for pages that are yet to come back.
	mostRelays = 64
)

// A relay is a display that has been updated through an area.
type relay struct {
	area
	running   bool      // whether its cell is
	refreshAt time.Time // of the view
}

// route sends an update wherever its display is. The lock is held.
func (o *output) route(content displayContent) {
	for a := range o.areas {
		if a.replace(content) {
			o.sendSoon(a)
			return
		}
	}
	if r := o.relayOf(content); r != nil {
		o.sendArea(&r.area)
		if r.running && time.Now().Before(r.refreshAt) {
			return
		}
		if r.running {
			b := r.items[0].bundle()
			b[widgetView] = viewOf(r.model)
			content = newDisplayContent(content.Transient.ID, b)
			r.refreshAt = time.Now().Add(max(leastRefresh, time.Since(o.began)/4))
		}
	}
	o.iopub.publish("update_display_data", o.cell, content)
}

// relayOf gives the update to its display's relay, which it opens if that is due. It may return nil.
func (o *output) relayOf(content displayContent) *relay {
	for _, r := range o.relays {
		if r.replace(content) {
			return r
		}
	}
	if o.began.IsZero() || time.Since(o.began) < relayAfter || !o.models.hasManager.Load() {
		return nil
	}
	if len(o.relays) == mostRelays {
		oldest := slices.IndexFunc(o.relays, func(r *relay) bool { return !r.running })
		if oldest < 0 {
			return nil
		}
		o.models.close(o.cell, o.relays[oldest].model)
		o.relays = slices.Delete(o.relays, oldest, oldest+1)
	}
	r := &relay{area: area{model: o.models.openOutput(o.cell), parent: o.cell}, running: true}
	r.add(content)
	o.relays = append(o.relays, r)
	return r
}

// endCell makes the cell's displays ordinary outputs again, so that they are saved.
func (o *output) endCell() {
	o.mu.Lock()
	o.began = time.Time{} // what is still to be sent opens no relay
	o.mu.Unlock()
	o.flush()

	o.mu.Lock()
	defer o.mu.Unlock()
	o.collecting = nil // a panel's first run may have been left behind in compiled code
	for _, r := range o.relays {
		if last := r.items[0]; r.running {
			r.running = false
			o.iopub.publish("update_display_data", o.cell, displayContent{*last.richContent, transient{last.displayID}})
		}
	}
}
