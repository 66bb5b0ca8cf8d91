package rt

import (
	"maps"
	"weak"

	"gokernel/internal/compute/engine"
)

// stored remembers the tensors that a goroutine has put in memory. Its own slices and maps cannot be
// found from its frames, so this is how their tensors get a holder's name.
type stored struct {
	tensors map[weak.Pointer[engine.Value]]struct{}
	pruneAt int
}

// noteStored does nothing for a cell's own goroutine, whose locals end with the cell.
func (g *goroutine) noteStored(tensors []*engine.Value) {
	if g.number == 0 || len(tensors) == 0 {
		return
	}
	inspection.RLock()
	defer inspection.RUnlock()
	s := &g.stored
	if s.tensors == nil {
		s.tensors = map[weak.Pointer[engine.Value]]struct{}{}
	}
	if len(s.tensors) > s.pruneAt {
		maps.DeleteFunc(s.tensors, func(tensor weak.Pointer[engine.Value], _ struct{}) bool { return tensor.Value() == nil })
		s.pruneAt = 2 * len(s.tensors)
	}
	for _, tensor := range tensors {
		s.tensors[weak.Make(tensor)] = struct{}{}
	}
}

func (s *stored) alive() (tensors []*engine.Value) {
	for pointer := range s.tensors {
		if tensor := pointer.Value(); tensor != nil {
			tensors = append(tensors, tensor)
		}
	}
	return tensors
}
