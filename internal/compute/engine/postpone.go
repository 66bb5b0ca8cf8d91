package engine

import (
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device/op"
)

// mostPostponed is how many updates of one array may wait. Each number of them needs a plan of its own.
const mostPostponed = 4

// ExchangeLocals is Exchange for all the local variables of one call.
//
// Where one of them alone holds an array with a window replaced, and the old array is still held
// elsewhere, flushes pass it over unless they need it. Computing it now would copy the whole array. But in
// O = update(O) the old one goes as soon as the call returns, and the window is then written in place.
func (p *Pool) ExchangeLocals(kept, dropped []*Value) {
	if len(kept)+len(dropped) == 0 {
		return
	}
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	p.exchange(kept, dropped)
	for _, v := range kept {
		v = p.engine.own(v)
		if v.awaitedBy == p && v.holds == 1 && v.patchesHeldArray() {
			v.awaitedBy = nil
			p.awaited = slices.DeleteFunc(p.awaited, func(other *Value) bool { return other == v })
		}
	}
}

// patchesHeldArray reports whether v is a few small windows over a computed value that is held.
func (v *Value) patchesHeldArray() bool {
	for range mostPostponed {
		apply, ok := v.recipe.(planner.Apply)
		if !ok || apply.Op != op.Overlay {
			return false
		}
		placed, base := v.inputs[1], v.inputs[2]
		if _, isView := placed.recipe.(planner.View); !isView || !planner.IsPatch(placed.inputs[0].Len(), v.Len()) {
			return false
		}
		if base.recipe == nil {
			return base.holds > 0
		}
		v = base
	}
	return false
}
