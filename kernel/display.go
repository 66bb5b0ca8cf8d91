package kernel

type displayContent struct {
	richContent
	Transient transient `json:"transient"`
}

type transient struct {
	ID string `json:"display_id,omitempty"`
}

type clearOutputContent struct {
	Wait bool `json:"wait"`
}

// Display shows data under the running cell or, if none runs, the latest one.
// Like the other display methods, it is safe to call from any goroutine at any
// time, and does not keep data.
func (k *Kernel) Display(data Bundle) {
	k.DisplayWithID("", data)
}

// DisplayWithID is like Display, and lets UpdateDisplay replace what it shows.
func (k *Kernel) DisplayWithID(id string, data Bundle) {
	k.output.show("display_data", newDisplayContent(id, data))
}

// UpdateDisplay replaces what was displayed with id, in whichever cell. Of
// updates in quick succession only the last is sent.
func (k *Kernel) UpdateDisplay(id string, data Bundle) {
	k.output.update(newDisplayContent(id, data))
}

// ClearOutput clears the cell's output. With wait, the front end does so only
// when the next output arrives, which avoids flicker.
func (k *Kernel) ClearOutput(wait bool) {
	k.output.show("clear_output", clearOutputContent{Wait: wait})
}

// DisplayError shows a failure that is not the running cell's own, and leaves that cell's reply as it is.
func (k *Kernel) DisplayError(err error) {
	k.output.show("error", newErrorReply(err).errorContent)
}

// newDisplayContent shows the reason in place of data that JSON cannot hold.
func newDisplayContent(id string, data Bundle) displayContent {
	encoded, err := encodeBundle(data)
	if err != nil {
		return newDisplayContent(id, Bundle{"text/plain": err.Error()})
	}
	return displayContent{richContent{Data: encoded}, transient{ID: id}}
}
