package planner

import (
	"cmp"
	"math"
	"slices"
)

// share gives each lifetime a slot. Lifetimes of one size fit best in their order when the slots
// that exist are what constrains them, and in reverse when the results are, so it tries both.
func share(lifetimes []lifetime, nodes []Node) (slots []Slot, slotOf []int) {
	forward := make([]int, len(lifetimes))
	for i := range forward {
		forward[i] = i
	}
	backward := slices.Clone(forward)
	slices.Reverse(backward)
	slots, slotOf = shareInOrder(lifetimes, nodes, forward)
	if other, otherOf := shareInOrder(lifetimes, nodes, backward); totalBytes(other) < totalBytes(slots) {
		return other, otherOf
	}
	return slots, slotOf
}

func totalBytes(slots []Slot) (bytes int64) {
	for _, s := range slots {
		bytes += s.Bytes
	}
	return bytes
}

// shareInOrder gives each lifetime the smallest slot that is large enough and vacant throughout, or else a new one.
// Values that are kept get exactly their size, and so choose first. The others choose from the largest
// down, so that a small one never takes the slot that a large one will need.
func shareInOrder(lifetimes []lifetime, nodes []Node, order []int) (slots []Slot, slotOf []int) {
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(lifetimes[j].precedence(), lifetimes[i].precedence()) })
	slotOf = make([]int, len(lifetimes))
	var users [][]lifetime // by slot
	misses := map[crowd]int{}
	for _, i := range order {
		s, best := lifetimes[i], None
		if c := (crowd{s.Bytes, s.to}); !s.Existing && misses[c] < mostMisses {
			best = s.smallestVacant(slots, users, nodes)
			misses[c] += bit(best == None)
		}
		if best == None {
			best, slots, users = len(slots), append(slots, s.Slot), append(users, nil)
		} else if s.Result != None {
			slots[best].Result = s.Result
		}
		slotOf[i], users[best] = best, append(users[best], s)
	}
	return slots, slotOf
}

// A crowd is the lifetimes of one size that end at one step, such as the parts of a join.
type crowd struct {
	bytes int64
	to    int
}

// mostMisses keeps the time linear for a large crowd: when that many of it have found no slot, the rest do not look.
const mostMisses = 64

func (s lifetime) smallestVacant(slots []Slot, users [][]lifetime, nodes []Node) int {
	best := None
	for i, candidate := range slots {
		fits := candidate.Bytes == s.Bytes || candidate.Bytes > s.Bytes && s.Result == None
		if fits && (best == None || candidate.Bytes < slots[best].Bytes) &&
			nodes[candidate.First].Host == nodes[s.First].Host && !slices.ContainsFunc(users[i], s.overlaps) {
			best = i
		}
	}
	return best
}

func (s lifetime) precedence() int64 {
	switch {
	case s.Existing:
		return math.MaxInt64
	case s.Result != None:
		return math.MaxInt64 - 1
	}
	return s.Bytes
}

func (s lifetime) overlaps(other lifetime) bool { return s.from <= other.to && other.from <= s.to }
