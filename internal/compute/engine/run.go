package engine

import (
	"time"

	"gokernel/internal/memory/alloc"
)

// A run is a plan applied to one graph.
type run struct {
	*plan
	values []*Value
	blocks []block // by slot
}

// reserve gets every slot its memory.
func (r *run) reserve() *ComputeError {
	for i, s := range r.slots {
		v := r.values[s.first]
		if s.existing {
			if err := v.unpark(); err != nil {
				return &ComputeError{r.values[r.steps[0].result].origin, err}
			}
			r.blocks[i] = v.storage.block
			continue
		}
		var err error
		if r.blocks[i], err = v.device().allocate(s.bytes, v.origin); err != nil {
			return &ComputeError{v.origin, err}
		}
	}
	return nil
}

func (r *run) launch() *ComputeError {
	if staged != nil {
		r.rehearse()
		return nil
	}
	addresses := make([]alloc.Address, 0, 16)
	for i := range r.steps {
		s := &r.steps[i]
		for _, c := range s.constants {
			s.params[c.slot] = r.values[c.node].recipe.(constant).value
		}
		addresses = addresses[:0]
		for _, slot := range s.buffers {
			addresses = append(addresses, r.blocks[slot].Address)
		}
		var work alloc.Address
		if s.work != none {
			work = r.blocks[s.work].Address
		}
		result := r.values[s.result]
		d := result.device()
		d.lastUsed = time.Now()
		if err := d.withRoom(0, func() error { return s.Run(addresses, work) }); err != nil {
			failure := &ComputeError{result.origin, err}
			r.disownOverwritten(r.steps[:i], failure)
			return failure
		}
	}
	return nil
}

// disownOverwritten is for a step that fails although it was prepared. What earlier steps wrote over cannot be restored.
func (r *run) disownOverwritten(launched []step, failure *ComputeError) {
	for _, s := range launched {
		for _, i := range append([]int{s.work}, s.buffers[s.inputs:]...) {
			if i != none && r.slots[i].existing {
				r.values[r.slots[i].first].fail(&UncomputedError{failure})
			}
		}
	}
}

// commit turns the values that are still referenced into computed ones, which lets go of their inputs.
func (r *run) commit() {
	for i, s := range r.slots {
		if s.result == none {
			continue
		}
		v, b := r.values[s.result], r.blocks[i]
		d := v.device()
		if s.existing {
			old := r.values[s.first]
			delete(d.live, old.storage)
			old.storage = nil
		}
		d.give(v, d.recharge(b, v.origin))
		r.blocks[i] = block{}
	}
	for _, s := range r.slots {
		if s.result != none {
			r.values[s.result].dropRecipe()
		}
	}
}

// freeUnclaimed frees the slots that were reserved and that no value has kept.
func (r *run) freeUnclaimed() {
	for i, s := range r.slots {
		if !s.existing {
			r.values[s.first].device().free(r.blocks[i])
		}
	}
}
