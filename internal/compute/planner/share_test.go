package planner

import (
	"math/rand/v2"
	"testing"
)

func randomLifetime(random *rand.Rand, first int) lifetime {
	s := lifetime{Slot: Slot{Bytes: 512 << random.IntN(3), First: first, Result: None}, from: random.IntN(12)}
	s.to = s.from + random.IntN(4)
	if s.Existing = random.IntN(4) == 0; s.Existing {
		s.from = beforePlan
	}
	switch random.IntN(8) {
	case 0:
		s.to, s.Result = afterPlan, first
	case 1:
		if s.Existing {
			s.to = afterPlan
		}
	}
	return s
}

func TestLifetimesThatShareASlotNeverMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		var lifetimes []lifetime
		var nodes []Node
		for i := range 1 + random.IntN(20) {
			lifetimes, nodes = append(lifetimes, randomLifetime(random, i)), append(nodes, Node{Host: random.IntN(5) == 0})
		}
		slots, slotOf := share(lifetimes, nodes)
		for i, s := range lifetimes {
			given := slots[slotOf[i]]
			if given.Bytes < s.Bytes || nodes[given.First].Host != nodes[i].Host || s.Existing && given.First != i ||
				s.Result != None && (given.Result != s.Result || given.Bytes != s.Bytes) {
				t.Fatalf("%+v was given %+v", s, given)
			}
			for j, other := range lifetimes[:i] {
				if slotOf[i] == slotOf[j] && max(s.from, other.from) <= min(s.to, other.to) {
					t.Fatalf("%+v and %+v have one slot", s, other)
				}
			}
		}
	}
}

func TestACrowdTakesTheVacantSlotsThatItFinds(t *testing.T) {
	const vacant, parts = 3 * mostMisses, 50_000
	var lifetimes []lifetime
	for i := range vacant + parts {
		s := lifetime{Slot: Slot{Bytes: 512, First: i, Result: None}, from: 1, to: 2}
		if i < vacant {
			s.Existing, s.from, s.to = true, beforePlan, 0
		}
		lifetimes = append(lifetimes, s)
	}
	if slots, _ := share(lifetimes, make([]Node, len(lifetimes))); len(slots) != parts {
		t.Errorf("%d parts have %d slots", parts, len(slots))
	}
}
