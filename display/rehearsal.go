package display

import (
	"math"
	"slices"

	"gokernel/internal/engine"
)

// rehearse takes the place of Add in an estimate, where points are only counted.
func (h *History) rehearse(label string) {
	h.place.mu.Lock()
	defer h.place.mu.Unlock()
	if h.rehearsed == nil {
		h.rehearsed = map[string]int{}
		engine.Undo(func() { h.rehearsed = nil })
	}
	h.rehearsed[label]++
}

// rehearsedValues takes the place of Values, with the lock held.
func (h *History) rehearsedValues(label string) []float64 {
	count := h.rehearsed[label]
	if line := slices.Index(h.labels, label); line >= 0 {
		count += len(h.chart.Lines[line].Y)
	}
	return slices.Repeat([]float64{math.NaN()}, count)
}
