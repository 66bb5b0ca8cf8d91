package magics

import (
	"fmt"
	"strings"

	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp"
)

// A memoryView is the report of %memstat or of %%estimate, for either of its renderings.
type memoryView struct {
	Device, Figures string
	Parts           []row // of what this process holds on the device
	Total           []row // their sum, and NVML's figure
	Elsewhere       []row
	Notes           []string
}

type row struct {
	Name, Size, Detail, Origin string
	Bytes                      int64
	Colour                     string // in the bar
}

// Tensors are in colours that stay apart for colour-blind readers, and overhead in greys. All suit both themes.
var (
	tensorColours   = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"}
	overheadColours = []string{"#c9c9c9", "#adadad", "#8c8c8c", "#696969"}
)

const mostRows = 20

func newRow(name string, bytes int64, detail string) row {
	return row{Name: name, Bytes: bytes, Size: units.Format(bytes), Detail: detail}
}

func (m memoryState) view() memoryView {
	v := memoryView{Device: deviceSentence(m.Report), Figures: m.figures(), Parts: m.holdingRows(memory.OnDevice, m.Allocated)}
	for i := range v.Parts {
		v.Parts[i].Colour = tensorColours[i%len(tensorColours)]
	}
	for i, r := range []row{
		newRow("cache", m.Cached, "given back after two idle seconds"),
		newRow("rounding", m.Reserved-m.Cached-m.Allocated, "the rest of 2 MiB pages"),
		newRow("libraries", m.Libraries, "kernels, cuFFT, cuBLAS, cuDNN and cuSOLVER"),
		newRow("context", m.Context, "given back by %reset_gpu"),
	} {
		if r.Colour = overheadColours[i]; r.Bytes > 0 {
			v.Parts = append(v.Parts, r)
		}
	}
	v.Total = []row{newRow("this kernel", m.Own(), m.nvmlNote())}
	if m.Device != "cpu" {
		v.Elsewhere = append(v.Elsewhere, newRow("other processes", m.Others(), ""))
		for _, n := range m.Neighbours(mostRows) {
			v.Elsewhere = append(v.Elsewhere, row{Name: "· " + n.Name(), Size: n.Size(), Detail: n.Command})
		}
	}
	v.Elsewhere = append(v.Elsewhere, newRow("free", m.Free, ""))
	v.Elsewhere = append(v.Elsewhere, labelled("host copy", m.holdingRows(memory.OnHost, m.Host))...)
	v.Elsewhere = append(v.Elsewhere, labelled("parked on the host", m.holdingRows(memory.Parked, m.Parked))...)
	if m.Backups > 0 {
		v.Elsewhere = append(v.Elsewhere, newRow("backups", m.Backups, "on the host, to spill again for free; given back with the cache"))
	}
	return v
}

func (m memoryState) figures() string {
	text := fmt.Sprintf("total %s, reserved %s, allocated %s, peak %s",
		units.Format(m.Total), units.Format(m.Reserved), units.Format(m.Allocated), units.Format(m.Peak))
	if m.Limit > 0 {
		text += ", limit " + units.Format(m.Limit)
	}
	return text
}

func (m memoryState) nvmlNote() string {
	switch {
	case m.Device == "cpu":
		return ""
	case !m.Open:
		return "not on the GPU: no context is open"
	case !m.ProcessKnown:
		return "NVML has no figure for this process"
	}
	return "nvidia-smi shows " + units.Format(m.Process)
}

// holdingRows accounts for all the bytes in one kind of memory.
func (m memoryState) holdingRows(memory memory.Location, total int64) (rows []row) {
	var smaller, smallerBytes int64
	for _, h := range m.holdings {
		if h.Memory != memory {
			continue
		}
		if total -= h.Bytes; len(rows) == mostRows {
			smaller, smallerBytes = smaller+1, smallerBytes+h.Bytes
			continue
		}
		r := newRow(h.Name, h.Bytes, detail(h))
		r.Origin = fmt.Sprintf("In[%d]:%d", h.Cell, h.Line)
		rows = append(rows, r)
	}
	if smaller > 0 {
		rows = append(rows, newRow(fmt.Sprintf("%d more", smaller), smallerBytes, "%memstat --json lists them"))
	}
	if total > 0 {
		rows = append(rows, newRow(unnamedHolder, total, "in a channel or a compiled container, or before the start of a slice"))
	}
	return rows
}

func detail(h interp.Holding) string {
	text := fmt.Sprintf("%s%v", h.Type, h.Shape)
	if h.Tensors > 1 {
		text = fmt.Sprintf("%d tensors, up to %s", h.Tensors, text)
	}
	if len(h.Sharers) > 0 {
		text += shortened(", also " + strings.Join(h.Sharers, ", "))
	}
	return text
}

func labelled(label string, rows []row) []row {
	for i := range rows {
		rows[i].Detail = label + ": " + rows[i].Detail
	}
	return rows
}
