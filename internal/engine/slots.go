package engine

import (
	"slices"

	"gokernel/internal/alloc"
)

// none is no slot, or no value.
const none = -1

// A slot is a block that a plan uses, for one value after another.
type slot struct {
	bytes int64
	first int // the value that it is first used for, or that its step computes
	// existing slots are the memory that their first value has already.
	existing bool
	result   int // the value that keeps it afterwards, or none
}

type slotAssigner struct {
	plan
	nodes  []*node
	vacant []int
}

// assignSlots finds memory for every step, reusing that of values which have been read for the last time.
func (p *planner) assignSlots() *plan {
	a := &slotAssigner{nodes: p.all}
	for _, d := range p.drafts {
		a.addStep(d)
	}
	return &plan{steps: a.steps, slots: a.slots, maxWork: p.maxWork}
}

func (a *slotAssigner) addStep(d *draft) {
	result := d.outputs()[0]
	s := step{Step: d.ready, result: result.index, inputs: len(d.inputs()), work: none}
	var dying, overwritable []*node
	for i, n := range d.inputs() {
		if n.slot == none {
			n.slot = a.newSlot(slot{bytes: alloc.Rounded(n.bytes()), first: n.index, existing: true})
		}
		s.buffers = append(s.buffers, n.slot)
		if n.lastRead == d && !n.outlives && !slices.Contains(dying, n) {
			if dying = append(dying, n); d.kernel != nil && d.kernel.ReadsInPlace(i) {
				overwritable = append(overwritable, n)
			}
		}
	}
	for _, n := range d.outputs() {
		if i := slices.IndexFunc(overwritable, func(input *node) bool { return a.canOverwrite(n, input) }); i >= 0 {
			input := overwritable[i]
			n.slot, overwritable = input.slot, slices.Delete(overwritable, i, i+1)
			dying = slices.DeleteFunc(dying, func(other *node) bool { return other == input })
		} else {
			n.slot = a.take(n, alloc.Rounded(n.bytes()), n.outlives)
		}
		s.buffers = append(s.buffers, n.slot)
		if n.outlives {
			a.slots[n.slot].result = n.index
		} else if n.lastRead == d {
			dying = append(dying, n)
		}
	}
	if d.ready.WorkBytes > 0 {
		s.work = a.take(result, alloc.Rounded(d.ready.WorkBytes), false)
		a.vacant = append(a.vacant, s.work)
	}
	for _, n := range dying {
		a.vacant = append(a.vacant, n.slot)
	}
	if d.kernel != nil {
		s.params, s.constants = d.kernel.Params, d.kernel.constants
	}
	a.steps = append(a.steps, s)
}

// canOverwrite reports whether each element of n would land on the element of input that it has just read.
func (a *slotAssigner) canOverwrite(n, input *node) bool {
	_, reduces := n.recipe.(Reduction)
	return !reduces && n.Len() == input.Len() && n.dtype.Size() == input.dtype.Size() &&
		(!n.outlives || a.slots[input.slot].bytes == alloc.Rounded(n.bytes()))
}

// take finds the smallest vacant slot that is large enough, or adds one. A value that is kept gets exactly its size.
func (a *slotAssigner) take(user *node, bytes int64, exact bool) int {
	best := none
	for i, candidate := range a.vacant {
		s := a.slots[candidate]
		fits := a.nodes[s.first].host == user.host && (s.bytes == bytes || s.bytes > bytes && !exact)
		if fits && (best == none || s.bytes < a.slots[a.vacant[best]].bytes) {
			best = i
		}
	}
	if best == none {
		return a.newSlot(slot{bytes: bytes, first: user.index})
	}
	taken := a.vacant[best]
	a.vacant = slices.Delete(a.vacant, best, best+1)
	return taken
}

func (a *slotAssigner) newSlot(s slot) int {
	s.result = none
	a.slots = append(a.slots, s)
	return len(a.slots) - 1
}
