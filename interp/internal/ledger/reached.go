package ledger

import (
	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// Reached finds the tensors that the roots lead to. It gives no names, and so may be called with the engine locked.
func Reached(roots []Root) map[*engine.Value]bool {
	reached := map[*engine.Value]bool{}
	rt.Inspect(func() {
		for _, root := range roots {
			for _, s := range walk(&path{depth: maxDepth + 1}, root.Memory, nil) {
				reached[s.tensor] = true
			}
		}
	})
	return reached
}
