package engine

import (
	"cmp"
	"slices"
)

// Mappings groups the main device's values by the mapping that they lie in, which is given back only when all of them are gone.
func (e *Engine) Mappings() (all [][]*Value) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.main == nil {
		return nil
	}
	live := slices.SortedFunc(slices.Values(e.main.live), func(a, b *storage) int { return cmp.Compare(a.block.Address, b.block.Address) })
	for i, s := range live {
		if i == 0 || !s.block.Neighbours(live[i-1].block.Block) {
			all = append(all, nil)
		}
		if v := s.owner.Value(); v != nil {
			all[len(all)-1] = append(all[len(all)-1], v)
		}
	}
	return all
}
