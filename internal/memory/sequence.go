package memory

import (
	"cmp"
	"slices"
)

// farthestLook bounds the entries that one prediction looks at.
const farthestLook = 256

// A Sequence predicts which spilled values will be wanted next. They mostly return in the order of their
// last uses, as a data set does, or in the reverse, as a tape does. The zero Sequence is empty.
type Sequence[T any] struct {
	entries   []sequenced[T] // by order
	low, high int64          // the orders of what the latest flush had fetched
}

type sequenced[T any] struct {
	order int64
	value T
}

// Add notes a value that has been spilled, with the Order of its last use.
func (s *Sequence[T]) Add(order int64, value T) {
	s.Remove(order)
	i, _ := s.find(order)
	s.entries = slices.Insert(s.entries, i, sequenced[T]{order, value})
}

// Remove forgets a value, if it is there.
func (s *Sequence[T]) Remove(order int64) {
	switch i, found := s.find(order); {
	case !found:
	case i < len(s.entries)/2: // so that reading a long history from its start does not move all the rest each time
		copy(s.entries[1:], s.entries[:i])
		s.entries[0], s.entries = sequenced[T]{}, s.entries[1:]
	default:
		s.entries = slices.Delete(s.entries, i, i+1)
	}
}

// Prune forgets the values that are gone, once there are many more entries than the live ones.
func (s *Sequence[T]) Prune(live int, gone func(T) bool) {
	if len(s.entries) > 2*live+farthestLook {
		s.entries = slices.DeleteFunc(s.entries, func(e sequenced[T]) bool { return gone(e.value) })
	}
}

func (s *Sequence[T]) find(order int64) (int, bool) {
	return slices.BinarySearchFunc(s.entries, order, func(e sequenced[T], order int64) int { return cmp.Compare(e.order, order) })
}

// After gives the first likely value that was last used after some order.
func (s *Sequence[T]) After(order int64, likely func(T) bool) (value T, found bool) {
	i, _ := s.find(order + 1)
	for _, e := range s.entries[i:min(i+farthestLook, len(s.entries))] {
		if likely(e.value) {
			return e.value, true
		}
	}
	return value, false
}

// Next follows a flush that has fetched values with orders from low to high. If those adjoin what the
// one before had fetched, it gives the likely values that come next in the same direction.
func (s *Sequence[T]) Next(low, high int64, likely func(T) bool) (next []T) {
	lastLow, lastHigh := s.low, s.high
	s.low, s.high = low, high
	switch {
	case low > lastLow && s.adjoin(lastHigh, low, likely):
		i, _ := s.find(low)
		return values(s.entries[i:min(i+farthestLook, len(s.entries))], likely)
	case high < lastHigh && s.adjoin(high, lastLow, likely):
		i, _ := s.find(high)
		next = values(s.entries[max(i-farthestLook, 0):i], likely)
		slices.Reverse(next)
	}
	return next
}

func (s *Sequence[T]) adjoin(from, to int64, likely func(T) bool) bool {
	i, _ := s.find(from)
	j, _ := s.find(to)
	return j <= i || j-i < farthestLook && len(values(s.entries[i:j], likely)) == 0
}

func values[T any](entries []sequenced[T], likely func(T) bool) (chosen []T) {
	for _, e := range entries {
		if likely(e.value) {
			chosen = append(chosen, e.value)
		}
	}
	return chosen
}
