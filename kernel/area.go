package kernel

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"gokernel/kernel/internal/wire"
)

// An area is sent whole at each change, so it keeps only the end of a long output.
const (
	mostItems     = 100
	mostTextBytes = 100 << 10
	// sendingAByte spaces an area's changes, to 10 MB a second.
	sendingAByte = 100 * time.Nanosecond
	droppedNote  = "[Earlier output was dropped.]\n"
)

// An area is an Output widget: a list of outputs that the kernel keeps, and that a reloaded page can therefore
// ask for. The lock of the kernel's output guards it.
type area struct {
	model   string
	parent  wire.Parent
	items   []item
	dropped bool
	changed bool
	due     time.Time   // of the next sending
	timer   *time.Timer // nil unless one is waiting
	copy    *savedCopy  // nil if there is none
}

// An item is an output as a notebook file has it.
type item struct {
	Type string `json:"output_type"`
	*richContent
	*streamContent
	*errorContent
	displayID string
}

// add takes what would have been published.
func (a *area) add(content any) {
	switch content := content.(type) {
	case displayContent:
		a.items = append(a.items, item{Type: "display_data", richContent: &content.richContent, displayID: content.Transient.ID})
	case errorContent:
		a.items = append(a.items, item{Type: "error", errorContent: &content})
	case clearOutputContent:
		a.items, a.dropped = nil, false
	case streamContent:
		if last := len(a.items) - 1; last >= 0 && a.items[last].streamContent != nil && a.items[last].streamContent.Name == content.Name {
			content.Text, a.items = a.items[last].Text+content.Text, a.items[:last]
		}
		if excess := len(content.Text) - mostTextBytes; excess > 0 {
			content.Text, a.dropped = strings.ToValidUTF8(content.Text[excess:], ""), true
		}
		a.items = append(a.items, item{Type: "stream", streamContent: &content})
	}
	if len(a.items) > mostItems {
		a.items, a.dropped = slices.Delete(a.items, 0, 1), true
	}
	a.changed = true
}

// replace reports whether the area has that display.
func (a *area) replace(content displayContent) bool {
	i := slices.IndexFunc(a.items, func(it item) bool { return it.displayID == content.Transient.ID })
	if i >= 0 {
		a.items[i].richContent, a.changed = &content.richContent, true
	}
	return i >= 0
}

// sendSoon is called with the lock held, as sendArea is.
func (o *output) sendSoon(a *area) {
	if a.timer != nil {
		return
	}
	a.timer = time.AfterFunc(max(updateDelay, time.Until(a.due)), func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		a.timer = nil
		o.sendArea(a)
	})
}

func (o *output) sendArea(a *area) {
	if !a.changed {
		return
	}
	items := []item{}
	if a.dropped {
		items = append(items, item{Type: "stream", streamContent: &streamContent{Name: "stderr", Text: droppedNote}})
	}
	items = append(items, a.items...)
	encoded, _ := wire.Marshal(items) // its bundles have been encoded once already
	o.models.set(a.parent, a.model, fields{"outputs": encoded})
	a.changed, a.due = false, time.Now().Add(time.Duration(len(encoded))*sendingAByte)
	if a.copy != nil {
		o.sendCopy(a.copy, items, o.models.hasManager.Load())
	}
}

// collect empties an area and sends all output there, until end is called. What the area showed stays
// on the screen until there is something new.
func (o *output) collect(a *area, parent wire.Parent) (end func()) {
	o.flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	a.add(clearOutputContent{})
	a.parent, o.collecting = parent, append(o.collecting, a)
	return func() {
		o.flush()
		o.mu.Lock()
		defer o.mu.Unlock()
		o.collecting = slices.DeleteFunc(o.collecting, func(other *area) bool { return other == a })
		o.sendArea(a)
	}
}

// A savedCopy repeats an area as ordinary outputs of its cell, since a widget is neither saved nor exported.
type savedCopy struct {
	cell    wire.Parent
	heading string
	ids     []string
}

// sendCopy hides the outputs by giving each a view of no model, which only JupyterLab's widget manager heeds.
func (o *output) sendCopy(c *savedCopy, items []item, hidden bool) {
	bundles := []Bundle{{"text/plain": c.heading}}
	for _, it := range items {
		bundles = append(bundles, it.bundle())
	}
	for len(bundles) < len(c.ids) {
		bundles = append(bundles, Bundle{"text/plain": ""})
	}
	for i, b := range bundles {
		if hidden {
			b[widgetView] = viewOf("")
		}
		messageType := "update_display_data"
		if i == len(c.ids) {
			messageType, c.ids = "display_data", append(c.ids, uuid.NewString())
		}
		o.iopub.publish(messageType, c.cell, newDisplayContent(c.ids[i], b))
		o.pace.count(0)
	}
}

func (it item) bundle() Bundle {
	switch {
	case it.streamContent != nil:
		return Bundle{"text/plain": strings.TrimSuffix(it.Text, "\n")}
	case it.errorContent != nil:
		return Bundle{"text/plain": strings.Join(it.Traceback, "\n")}
	}
	var forms map[string]json.RawMessage
	_ = json.Unmarshal(it.Data, &forms) // we encoded it
	b := Bundle{}
	for mediaType, form := range forms {
		if mediaType != widgetView {
			b[mediaType] = form
		}
	}
	return b
}
