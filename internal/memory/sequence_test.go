package memory

import (
	"slices"
	"testing"
)

func TestRemovingAnEarlyValueLeavesTheLaterOnesInPlace(t *testing.T) {
	var s Sequence[int64]
	for order := range int64(8) {
		s.Add(order, order)
	}
	last := &s.entries[7]
	s.Remove(0)
	s.Remove(2)
	if &s.entries[len(s.entries)-1] != last {
		t.Error("the later entries have moved, so fetching a whole history takes quadratic time")
	}
	s.Remove(6)
	s.Remove(2)
	if left := values(s.entries, func(int64) bool { return true }); !slices.Equal(left, []int64{1, 3, 4, 5, 7}) {
		t.Errorf("%v are left", left)
	}
}
