package engine

import (
	"cmp"
	"math"
	"slices"
)

// share gives each stay the smallest slot that is large enough and vacant throughout, or else a new one.
// Values that are kept get exactly their size, and so choose first. The others choose from the largest
// down, so that a small one never takes the slot that a large one will need.
func share(stays []stay, nodes []*node) (slots []slot, slotOf []int) {
	order := make([]int, len(stays))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(stays[j].precedence(), stays[i].precedence()) })
	slotOf = make([]int, len(stays))
	var tenants [][]stay // by slot
	for _, i := range order {
		s, best := stays[i], none
		for j, candidate := range slots {
			fits := candidate.bytes == s.bytes || candidate.bytes > s.bytes && s.result == none
			if fits && !s.existing && (best == none || candidate.bytes < slots[best].bytes) &&
				nodes[candidate.first].host == nodes[s.first].host && !slices.ContainsFunc(tenants[j], s.overlaps) {
				best = j
			}
		}
		if best == none {
			best, slots, tenants = len(slots), append(slots, s.slot), append(tenants, nil)
		} else if s.result != none {
			slots[best].result = s.result
		}
		slotOf[i], tenants[best] = best, append(tenants[best], s)
	}
	return slots, slotOf
}

func (s stay) precedence() int64 {
	switch {
	case s.existing:
		return math.MaxInt64
	case s.result != none:
		return math.MaxInt64 - 1
	}
	return s.bytes
}

func (s stay) overlaps(other stay) bool { return s.from <= other.to && other.from <= s.to }
