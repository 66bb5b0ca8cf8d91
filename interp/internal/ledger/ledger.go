// Package ledger names who holds each tensor, by walking out from the notebook's variables and goroutines.
package ledger

import (
	"go/types"
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// Root is a notebook variable.
type Root struct {
	Variable *types.Var
	Memory   reflect.Value
}

// Entry is the tensors at one path, such as solver.x or history[0:200].
type Entry struct {
	Path string
	// Variable is where the path starts. It is empty for a goroutine.
	Variable string
	// Tensors are those that no shorter path leads to, so that each counts once.
	Tensors []*engine.Value
	// Sharers are the other paths that lead to some of them.
	Sharers []string
}

// Ledger is who holds what at one moment.
type Ledger struct {
	Entries []Entry
	// Holders lists, for each tensor, the variables that lead to it. A goroutine counts as the variable "".
	Holders map[*engine.Value][]string
	// Goroutines are in the order of their starts.
	Goroutines []Goroutine
}

// Take walks from the roots, and from the frames of the goroutines that cells have started.
func Take(roots []Root) Ledger {
	var found []sighting
	var running []Goroutine
	rt.Inspect(func() {
		for _, root := range roots {
			found = append(found, walk(&path{label: root.Variable.Name()}, root.Memory, root.Variable.Type())...)
		}
		slices.SortStableFunc(found, func(a, b sighting) int { return a.path.depth - b.path.depth })
		running = goroutines(found)
	})
	for _, g := range running {
		found = append(found, g.sightings()...)
	}
	l := tally(found)
	l.Goroutines = running
	return l
}

func tally(found []sighting) Ledger {
	l := Ledger{Holders: map[*engine.Value][]string{}}
	entryAt, entryOf := map[*path]int{}, map[*engine.Value]int{}
	for _, s := range found {
		l.Holders[s.tensor] = appendNew(l.Holders[s.tensor], s.path.variable())
		if i, counted := entryOf[s.tensor]; counted {
			if sharer := s.path.String(); sharer != l.Entries[i].Path {
				l.Entries[i].Sharers = appendNew(l.Entries[i].Sharers, sharer)
			}
			continue
		}
		i, ok := entryAt[s.path]
		if !ok {
			i, entryAt[s.path] = len(l.Entries), len(l.Entries)
			l.Entries = append(l.Entries, Entry{Path: s.path.String(), Variable: s.path.variable()})
		}
		entryOf[s.tensor] = i
		l.Entries[i].Tensors = append(l.Entries[i].Tensors, s.tensor)
	}
	return l
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
