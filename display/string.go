package display

import (
	"fmt"
	"strings"
)

// String names the view, without drawing it.
func (v *View) String() string { return describe("Live", v.common.title) }

// String gives the lines' labels, and how many points each has.
func (h *History) String() string {
	state := h.own()
	state.output.mu.Lock()
	defer state.output.mu.Unlock()
	var lines []string
	for _, line := range state.chart.Lines {
		points := "points"
		if len(line.Y) == 1 {
			points = "point"
		}
		lines = append(lines, fmt.Sprintf("%s: %d %s", line.Label, len(line.Y), points))
	}
	return describe("Curves", state.chart.Title, lines...)
}

// String gives the steps that are done.
func (b *Bar) String() string {
	state := b.own()
	state.output.mu.Lock()
	defer state.output.mu.Unlock()
	if state.shown.Total == 0 {
		return describe("Progress", state.shown.Title, fmt.Sprintf("%d done", state.latest.done))
	}
	return describe("Progress", state.shown.Title, fmt.Sprintf("%d of %d", state.latest.done, state.shown.Total))
}

func describe(maker, title string, details ...string) string {
	if title != "" {
		details = append([]string{fmt.Sprintf("%q", title)}, details...)
	}
	return maker + "(" + strings.Join(details, ", ") + ")"
}
