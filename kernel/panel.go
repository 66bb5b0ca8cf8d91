package kernel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"gokernel/internal/frontend/widget"
	"gokernel/kernel/internal/wire"
)

const (
	// mostPanels bounds what is kept for a front end that does not say which cell it runs.
	mostPanels = 64

	panelAdvice = "Controls need a running kernel, and the extension jupyterlab_widgets."
	panelClosed = "These controls are closed. Run the cell again."
)

// A Caller is a Language that can run a panel's function as it would a cell.
type Caller interface {
	// Call runs f. The cell has no code. Unless changes is set, f leaves the notebook as it was.
	Call(cell Cell, f func(), changes bool) error
}

type panel struct {
	widget.Panel
	*area              // apart from the panel, or its timer would keep a closed panel's function
	owner     string   // the ID of its notebook cell, or the displayID of the panel whose function showed it
	displayID string   // of the output that shows it
	parts     []string // its models, of which the first are the controls'
}

// panels are those that still work, the oldest first.
type panels struct {
	mu    sync.Mutex
	open  []*panel
	owner string // of any new one
}

// ShowPanel shows controls where Display would, and below them what the panel's function prints and displays.
// The kernel's Language must be a Caller.
func (k *Kernel) ShowPanel(w widget.Panel) {
	k.output.mu.Lock()
	cell, isNested, muted := k.output.cell, len(k.output.collecting) > 0, k.output.muted
	k.output.mu.Unlock()
	if muted {
		w.Run(w.Controls)
		return
	}
	p := &panel{Panel: w, area: new(area), displayID: uuid.NewString()}
	box := p.openModels(k.models, cell)
	if w.Callback != nil && !isNested {
		p.copy = &savedCopy{cell: cell}
	}
	k.DisplayWithID(p.displayID, Bundle{widgetView: viewOf(box), "text/plain": panelAdvice})

	k.output.mu.Lock()
	k.output.areas[p.area] = true
	k.output.mu.Unlock()
	k.panels.mu.Lock()
	p.owner, k.panels.open = k.panels.owner, append(k.panels.open, p)
	k.panels.mu.Unlock()
	if open := k.panels.list(); len(open) > mostPanels {
		k.closePanel(open[0], panelClosed)
	}

	defer k.enterPanel(p, cell)()
	p.Run(slices.Clone(p.Controls))
}

// openModels returns the model of the whole panel.
func (p *panel) openModels(m *models, parent wire.Parent) string {
	indent := labelWidth(p.Controls)
	style := m.open(parent, controlsModule, "DescriptionStyle", fields{"description_width": fmt.Sprintf("%.1fem", indent)})
	layout := m.open(parent, baseModule, "Layout", fields{"width": fmt.Sprintf("%.1fem", indent+controlWidth), "max_width": "95%"})
	for _, c := range p.Controls {
		state := stateOf(c)
		state["style"], state["layout"] = reference(style), reference(layout)
		if c.Kind != widget.Checkbox && c.Kind != widget.Dropdown {
			state["continuous_update"] = p.Callback == nil
		}
		p.parts = append(p.parts, m.open(parent, controlsModule, controlModels[c.Kind], state))
	}
	p.model = m.openOutput(parent)
	p.parts = append(p.parts, p.model)
	var children []string
	for _, id := range p.parts {
		children = append(children, reference(id))
	}
	box := m.open(parent, controlsModule, "VBox", fields{"children": children})
	p.parts = append(p.parts, box, style, layout)
	return box
}

// enterPanel gives a panel all output and all new panels, in place of those of its last run, until leave is called.
func (k *Kernel) enterPanel(p *panel, parent wire.Parent) (leave func()) {
	end := k.output.collect(p.area, parent)
	if p.copy != nil {
		k.output.mu.Lock()
		p.copy.heading = settingsOf(p.Controls)
		k.output.mu.Unlock()
	}
	k.closePanelsOf(p.displayID)
	outer := k.panels.setOwner(p.displayID)
	return func() {
		k.panels.setOwner(outer)
		end()
	}
}

// changeControl runs the panel of a control that the user has changed.
func (k *Kernel) changeControl(r request, model string, state fields) {
	for _, p := range k.panels.list() {
		i := slices.Index(p.parts[:len(p.Controls)], model)
		if i < 0 {
			continue
		}
		value, ok := valueIn(state, p.Controls[i])
		if !ok || value == p.Controls[i].Value {
			return
		}
		p.Controls[i].Value = value
		key := valueKey(p.Controls[i])
		k.models.echo(r.Header, model, fields{key: stateOf(p.Controls[i])[key]})
		k.adjust(p, r.Header)
		k.rerun(p, r)
		k.closeExpiredPanels()
	}
}

func (k *Kernel) adjust(p *panel, parent wire.Parent) {
	if p.Adjust == nil {
		return
	}
	before := slices.Clone(p.Controls)
	p.Adjust(p.Controls)
	for i, c := range p.Controls {
		if old := before[i]; c.Value != old.Value || c.Lo != old.Lo || c.Hi != old.Hi {
			k.models.set(parent, p.parts[i], stateOf(c))
		}
	}
}

func (k *Kernel) rerun(p *panel, r request) {
	defer k.enterPanel(p, r.Header)()
	controls := slices.Clone(p.Controls)
	_, err := recovering(func(cell Cell) (any, error) {
		return nil, k.language.Language.(Caller).Call(cell, func() { p.Run(controls) }, p.Callback != nil)
	}, Cell{Count: k.count, Interrupts: k.interrupts.current()})
	k.interrupts.disarm()
	k.output.capture.SetPaced(true)
	if err != nil {
		k.DisplayError(err)
	}
}

// closeReplacedPanels precedes a cell. It closes the panels of that cell's last run, and of the cells that have been deleted.
func (k *Kernel) closeReplacedPanels(r request) {
	var cells struct {
		ID      string   `json:"cellId"`
		Deleted []string `json:"deletedCells"`
	}
	_ = json.Unmarshal(r.Metadata, &cells) // a front end need not send them
	k.panels.setOwner(cells.ID)
	for _, id := range append(cells.Deleted, cells.ID) {
		if id != "" {
			k.closePanelsOf(id)
		}
	}
}

func (k *Kernel) closePanelsOf(owner string) {
	for _, p := range k.panels.list() {
		if p.owner == owner {
			k.closePanel(p, "")
		}
	}
}

func (k *Kernel) closeExpiredPanels() {
	for _, p := range k.panels.list() {
		if p.Expired == nil {
			continue
		}
		if why := p.Expired(); why != "" {
			k.closePanel(p, why)
		}
	}
}

// closePanel lets go of a panel's function. A reason says that its cell still shows it.
func (k *Kernel) closePanel(p *panel, why string) {
	k.panels.mu.Lock()
	k.panels.open = slices.DeleteFunc(k.panels.open, func(other *panel) bool { return other == p })
	k.panels.mu.Unlock()
	k.closePanelsOf(p.displayID)

	o := k.output
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.areas, p.area)
	o.route(newDisplayContent(p.displayID, Bundle{"text/plain": cmp.Or(why, panelClosed)}))
	if p.copy != nil && why != "" {
		o.sendCopy(p.copy, p.items, false)
	}
	p.copy = nil
	k.models.close(o.cell, p.parts...)
}

// ClosePanels puts a note in the place of all controls. What their functions last showed stays.
func (k *Kernel) ClosePanels() {
	for _, p := range k.panels.list() {
		k.closePanel(p, panelClosed)
	}
}

// Callbacks lists the notebook's functions that controls can still call.
func (k *Kernel) Callbacks() (callbacks []any) {
	for _, p := range k.panels.list() {
		if p.Callback != nil {
			callbacks = append(callbacks, p.Callback)
		}
	}
	return callbacks
}

func (ps *panels) list() []*panel {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Clone(ps.open)
}

func (ps *panels) setOwner(owner string) (previous string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	previous, ps.owner = ps.owner, owner
	return previous
}
