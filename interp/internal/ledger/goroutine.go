package ledger

import (
	"fmt"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// Goroutine is a goroutine that a cell started.
type Goroutine struct {
	rt.Running
	// Held has, once each, the tensors in its frames, those that its function and arguments lead to,
	// and those that it put in memory where no notebook variable leads.
	Held []*engine.Value
}

// goroutines follows the walks from the notebook's variables, inside the same rt.Inspect.
func goroutines(fromVariables []sighting) (all []Goroutine) {
	named := map[*engine.Value]bool{}
	for _, s := range fromVariables {
		named[s.tensor] = true
	}
	for _, g := range rt.Goroutines() {
		held := slices.Concat(g.Tensors, slices.DeleteFunc(g.Stored, func(tensor *engine.Value) bool { return named[tensor] }))
		for _, root := range g.Roots {
			for _, s := range walk(&path{}, rt.Copy(root), nil) {
				held = append(held, s.tensor)
			}
		}
		all = append(all, Goroutine{g, distinct(held)})
	}
	return all
}

func (g Goroutine) sightings() (found []sighting) {
	at := &path{label: fmt.Sprintf("goroutine at %v", g.Started), isGoroutine: true}
	for _, tensor := range g.Held {
		found = append(found, sighting{at, tensor})
	}
	return found
}

func distinct(tensors []*engine.Value) (once []*engine.Value) {
	seen := map[*engine.Value]bool{}
	for _, tensor := range tensors {
		if !seen[tensor] {
			seen[tensor], once = true, append(once, tensor)
		}
	}
	return once
}
