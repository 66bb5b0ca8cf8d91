package display

import (
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

// In an estimate nothing is drawn, and a display stays as it is. An understudy keeps and computes what it would.

// unknown reports whether x may have been read from a tensor in an estimate.
func unknown(x float64) bool { return math.IsNaN(x) && engine.Rehearsing() }

type viewUnderstudy struct {
	View
	updates int
}

// rehearse reads two early pictures and the last, since a real loop has both iterations that draw and ones that do not.
func (v *View) rehearse(s scene) {
	v.place.mu.Lock()
	defer v.place.mu.Unlock()
	if v.understudy == nil {
		v.understudy = &viewUnderstudy{}
		engine.Undo(func() { v.understudy = nil })
		screen.AtCellEnd(func() {
			v.place.mu.Lock()
			defer v.place.mu.Unlock()
			if v.understudy != nil && v.understudy.scene != nil {
				_, _ = aside(v.understudy.read) // as in a run, a failure is not the cell's
			}
		})
	}
	u := v.understudy
	u.keep(s, s.sources())
	if u.updates++; u.updates == 1 || u.updates == 3 {
		flush()
		_, _ = aside(u.read)
	}
}

type historyUnderstudy struct {
	points  map[string]int  // by label
	waiting []*engine.Value // held
}

// rehearse counts a point, and has it computed if it is a tensor.
func (h *History) rehearse(label string, t *tensor.Tensor) {
	h.place.mu.Lock()
	defer h.place.mu.Unlock()
	if h.understudy == nil {
		h.understudy = &historyUnderstudy{points: map[string]int{}}
		engine.Undo(func() { h.understudy = nil })
	}
	u := h.understudy
	if u.points[label]++; t != nil {
		taken, _ := engine.TakeScalars(u.waiting)
		engine.Hold(valueOf(t))
		u.waiting = append(slices.Delete(u.waiting, 0, len(taken)), valueOf(t))
	}
}

// rehearsedValues takes the place of Values, with the lock held.
func (h *History) rehearsedValues(label string) []float64 {
	count := 0
	if h.understudy != nil {
		count = h.understudy.points[label]
	}
	if line := slices.Index(h.labels, label); line >= 0 {
		count += len(h.chart.Lines[line].Y)
	}
	return slices.Repeat([]float64{math.NaN()}, count)
}
