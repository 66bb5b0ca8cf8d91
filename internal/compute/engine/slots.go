package engine

import (
	"math"
	"slices"

	"gokernel/internal/memory/alloc"
)

// none is no slot, or no value.
const none = -1

// A slot is a block that a plan uses, for one value after another.
type slot struct {
	bytes int64
	first int // the value that gives it its size, or whose step's work area does
	// existing slots are the memory that their first value has already.
	existing bool
	result   int // the value that keeps it afterwards, or none
}

// A stay is the need of a slot from one step to another: by a work area, or by a value and those that are written over it.
type stay struct {
	slot     // as it would be if it were the slot's only stay
	from, to int
}

// The steps before and after a plan.
const beforePlan, afterPlan = -1, math.MaxInt

type slotAssigner struct {
	steps []step // which refer to stays, until those have their slots
	stays []stay
}

// assignSlots finds memory for every step, reusing that of values which have been read for the last time.
func (p *planner) assignSlots() *plan {
	a := &slotAssigner{}
	for _, d := range p.drafts {
		a.addStep(d)
	}
	slots, slotOf := share(a.stays, p.all)
	for i, s := range a.steps {
		for j, stay := range s.buffers {
			s.buffers[j] = slotOf[stay]
		}
		if s.work != none {
			a.steps[i].work = slotOf[s.work]
		}
	}
	return &plan{steps: a.steps, slots: slots, maxWork: p.maxWork}
}

func (a *slotAssigner) addStep(d *draft) {
	result, now := d.outputs()[0], len(a.steps)
	s := step{Step: d.ready, result: result.index, inputs: len(d.inputs()), work: none}
	var overwritable []*node
	for i, n := range d.inputs() {
		if n.stay == none {
			n.stay = a.begin(slot{bytes: n.bytes(), first: n.index, existing: true}, beforePlan)
		}
		s.buffers = append(s.buffers, n.stay)
		if n.lastRead == d && !n.outlives {
			if a.stays[n.stay].to = now; d.mayOverwrite(i) {
				overwritable = append(overwritable, n)
			}
		}
	}
	for _, n := range d.outputs() {
		if i := slices.IndexFunc(overwritable, n.canOverwrite); i >= 0 {
			n.stay = overwritable[i].stay
			a.stays[n.stay].to, overwritable = afterPlan, slices.Delete(overwritable, i, i+1)
		} else {
			n.stay = a.begin(slot{bytes: n.bytes(), first: n.index}, now)
		}
		s.buffers = append(s.buffers, n.stay)
		if n.outlives {
			a.stays[n.stay].result = n.index
		} else if n.lastRead == d {
			a.stays[n.stay].to = now
		}
	}
	if d.ready.WorkBytes > 0 {
		s.work = a.begin(slot{bytes: d.ready.WorkBytes, first: result.index}, now)
		a.stays[s.work].to = now
	}
	if d.kernel != nil {
		s.params, s.constants = d.kernel.Params, d.kernel.constants
	}
	a.steps = append(a.steps, s)
}

func (a *slotAssigner) begin(s slot, from int) int {
	s.bytes, s.result = alloc.Rounded(s.bytes), none
	a.stays = append(a.stays, stay{s, from, afterPlan})
	return len(a.stays) - 1
}

// canOverwrite reports whether each element of n would land on the element of input that it has just read.
func (n *node) canOverwrite(input *node) bool {
	_, reduces := n.recipe.(Reduction)
	return !reduces && n.Len() == input.Len() && n.dtype.Size() == input.dtype.Size()
}
