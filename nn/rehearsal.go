package nn

import (
	"math"
	"weak"

	"gokernel/internal/compute/engine"
)

// restoreLater precedes a change under mu. In an estimate, it has the place put back at the end,
// without keeping its model in memory.
func restoreLater[T any](place *T) {
	if !engine.Rehearsing() {
		return
	}
	pointer, old := weak.Make(place), *place
	engine.Undo(func() {
		mu.Lock()
		defer mu.Unlock()
		if place := pointer.Value(); place != nil {
			*place = old
		}
	})
}

// isSetting reports whether x is finite and not negative, or may have been read from a tensor in an estimate.
func isSetting(x float64) bool {
	return x >= 0 && !math.IsInf(x, 1) || math.IsNaN(x) && engine.Rehearsing()
}
