package magics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp"
)

const mostLinesAtPeak = 5

var kindNames = []struct {
	kind         memory.Kind
	name, detail string
}{
	{memory.Parameter, "parameters", ""},
	{memory.Activation, "activations", "and all other tensors"},
	{memory.Gradient, "gradients", ""},
	{memory.OptimiserState, "optimiser state", ""},
	{memory.WorkArea, "work areas", ""},
}

func (s *Shell) estimateView(e *interp.Estimate) memoryView {
	d := &e.Device
	v := memoryView{Device: strings.TrimSpace(verdict(e) + " " + e.Spilling.Sentence()), Figures: s.peakSentence(d), Notes: e.Notes}
	for i, k := range kindNames {
		if r := newRow(k.name, d.ByKind[k.kind], k.detail); r.Bytes > 0 {
			r.Colour = tensorColours[i]
			v.Parts = append(v.Parts, r)
		}
	}
	source, total := "", "what nvidia-smi would show"
	if !d.OnGPU {
		source, total = "a default", "on a GPU"
	}
	for i, r := range []row{
		newRow("cache and rounding", d.Slack(), ""),
		newRow("a GPU's work area", d.Work, source),
		newRow("libraries", d.Libraries, source),
		newRow("context", d.Context, source),
	} {
		if r.Colour = overheadColours[i]; r.Bytes > 0 {
			v.Parts = append(v.Parts, r)
		}
	}
	v.Total = []row{newRow("total", d.Total(), total)}
	origins := slices.SortedFunc(maps.Keys(d.ByOrigin), func(a, b memory.Origin) int {
		return cmp.Or(cmp.Compare(d.ByOrigin[b], d.ByOrigin[a]), a.Cell-b.Cell, a.Line-b.Line)
	})
	for _, at := range origins[:min(len(origins), mostLinesAtPeak)] {
		v.Elsewhere = append(v.Elsewhere, newRow("made at "+at.String(), d.ByOrigin[at], shortened(s.lineAt(at))))
	}
	return v
}

func (s *Shell) lineAt(at memory.Origin) string {
	return strings.TrimSpace(s.notebook.Line(at.Cell, at.Line))
}

func verdict(e *interp.Estimate) string {
	d := &e.Device
	room := fmt.Sprintf("%s has room for %s", d.Device, units.Format(d.Room))
	if d.Limited() {
		room = fmt.Sprintf("the limit on %s is %s", d.Device, units.Format(d.Limit))
	} else if d.Limit > 0 {
		room += ", which is less than the limit"
	}
	least := units.Format(e.Least)
	if !e.LeastIsExact && !e.Partial {
		least = "at most " + least
	}
	needs := fmt.Sprintf("tensors need %s, and %s.", least, room)
	switch {
	case e.Fits() && e.Partial:
		return "It fits as far as it could be followed: " + needs
	case e.Fits():
		return "It fits: " + needs
	case d.Overflowed:
		return fmt.Sprintf("It does not fit: %s It would run out at %s.", needs, d.OverflowLine)
	case !e.HostFits():
		return fmt.Sprintf("It does not fit: the host has no room for %s of copies.", units.Format(e.Host.Peak))
	}
	return "It does not fit: " + needs
}

func (s *Shell) peakSentence(d *memory.Demand) string {
	if d.Peak == d.Before {
		return fmt.Sprintf("The peak is the %s that the notebook holds already.", units.Format(d.Peak))
	}
	peak := "The peak is " + units.Format(d.Peak)
	if d.Before > 0 {
		peak += fmt.Sprintf(", up from %s now", units.Format(d.Before))
	}
	return fmt.Sprintf("%s, at %s: %s", peak, d.Line, shortened(s.lineAt(d.Line)))
}
