package ledger

import (
	"slices"

	"gokernel/internal/engine"
	"gokernel/interp/internal/rt"
)

// HeldBy lists, once each, the tensors in a goroutine's frames and those that its function and
// arguments lead to. Call it inside rt.Inspect.
func HeldBy(g rt.Running) []*engine.Value {
	tensors := slices.Clone(g.Tensors)
	for _, root := range g.Roots {
		for _, s := range walk(&path{}, rt.Copy(root), nil) {
			tensors = append(tensors, s.tensor)
		}
	}
	seen := map[*engine.Value]bool{}
	return slices.DeleteFunc(tensors, func(tensor *engine.Value) bool {
		defer func() { seen[tensor] = true }()
		return seen[tensor]
	})
}
