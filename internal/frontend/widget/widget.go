// Package widget is where cells ask for controls, without knowing who will work them.
package widget

import "sync/atomic"

// A Kind is a sort of control.
type Kind int

// The kinds of control.
const (
	Slider Kind = iota
	IntSlider
	LogSlider
	Checkbox
	Dropdown
)

// A Control lets the user choose one number.
type Control struct {
	Kind  Kind
	Label string
	// Value lies from Lo to Hi. It is 0 or 1 for a checkbox, and the index of an option for a dropdown.
	Value, Lo, Hi float64
	Options       []string
}

// A Panel is controls, and below them the output of a function that runs whenever one changes.
type Panel struct {
	Controls []Control
	Run      func([]Control)
	// Callback is the notebook's function that Run calls. If it is nil, Run is quick and changes nothing,
	// so it follows a slider as that is dragged, and its output is not saved.
	Callback any
	// Adjust, unless it is nil, may change the controls' limits and values before each run.
	Adjust func([]Control)
	// Expired, unless it is nil, is asked after each cell. Any text that it returns takes the panel's place.
	Expired func() string
}

// A Host is a front end that has controls.
type Host interface {
	// ShowPanel shows a panel, and runs it for the first time on the caller's goroutine.
	ShowPanel(Panel)
	// Callbacks lists those of the panels that still work.
	Callbacks() []any
	// ClosePanels ends all panels, and lets go of their functions.
	ClosePanels()
}

var host atomic.Pointer[Host]

// Connect sends all later panels to h.
func Connect(h Host) { host.Store(&h) }

// Show reports false, and does nothing, if no host has connected.
func Show(p Panel) bool {
	h := host.Load()
	if h != nil {
		(*h).ShowPanel(p)
	}
	return h != nil
}

// CloseAll ends all panels.
func CloseAll() {
	if h := host.Load(); h != nil {
		(*h).ClosePanels()
	}
}

// Callbacks lists the functions that panels keep, and with them the tensors that those have captured.
func Callbacks() []any {
	if h := host.Load(); h != nil {
		return (*h).Callbacks()
	}
	return nil
}
