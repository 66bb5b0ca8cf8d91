package nn

import (
	"weak"

	"gokernel/internal/engine"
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
