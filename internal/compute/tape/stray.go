package tape

import (
	"slices"

	"gokernel/internal/compute/engine"
)

// Strays follows values that should have been on a tape and are not, and all that is made from them.
// It keeps only their IDs, and so no memory. The zero Strays has none.
type Strays struct{ ids map[uint64]bool }

// Copy gives a copy of v that is marked until End is called. Only what is made while some tape is open is followed.
func (s *Strays) Copy(v *engine.Value) *engine.Value {
	v = Record(identity{}, engine.Reshape(v, v.Shape()), v)
	open.Lock()
	defer open.Unlock()
	if s.ids == nil {
		s.ids, open.strays = map[uint64]bool{}, append(open.strays, s)
	}
	s.ids[v.ID()] = true
	return v
}

// Has reports whether v's gradient would have reached a marked value.
func (s *Strays) Has(v *engine.Value) bool {
	open.Lock()
	defer open.Unlock()
	return s.ids[v.ID()]
}

// End forgets them all.
func (s *Strays) End() {
	open.Lock()
	defer open.Unlock()
	s.ids, open.strays = nil, slices.DeleteFunc(open.strays, func(other *Strays) bool { return other == s })
}

func (s *Strays) follow(result *engine.Value, rule Rule, inputs []*engine.Value) {
	for i, input := range inputs {
		if !s.ids[input.ID()] || !takesGradient(result) {
			continue
		}
		if _, flows := rule.Reads(i); flows {
			s.ids[result.ID()] = true
		}
	}
}
