package planner

import (
	"math"
	"slices"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/memory/alloc"
)

// None is no slot, no step, or no value.
const None = -1

// A Slot is a block that a layout uses, for one value after another.
type Slot struct {
	Bytes int64
	First int // the value that gives it its size, or whose step's work area does
	// Existing slots are the memory that their First value has already.
	Existing bool
	IsWork   bool // whether a work area gives it its size
	Result   int  // the value that keeps it afterwards, or None
	// FirstWrite is the first step that writes to it, or is beyond all steps.
	FirstWrite int
}

// A lifetime is the need of a slot from one step to another: by a work area, or by a value and those that are written over it.
type lifetime struct {
	Slot     // as it would be if nothing shared it
	from, to int
}

// The steps before and after a plan.
const beforePlan, afterPlan = -1, math.MaxInt

// Writing over a variable's old value saves an array, but from then on an interrupt cannot put the variable back.
// A solver's iteration is a few passes over its arrays, and at any size the memory is worth more than the wait.
// A flush that takes much longer, such as a chain of products, leaves old values alone until it is nearly over.
const (
	fewPasses  = 64
	nearlyOver = 250 * time.Millisecond
)

// firstOverwrite is the first step that may write over a Restorable value.
func (l *Layout) firstOverwrite(g *Graph, devices Devices) int {
	var onePass time.Duration
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Recipe == nil || n.Role == Target {
			onePass += devices.Rates(i).Time(device.Cost{Bytes: float64(n.Bytes())})
		}
	}
	if l.Reckless || l.Price/fewPasses <= onePass {
		return 0
	}
	first, remaining := 0, l.Price
	for ; remaining > nearlyOver; first++ {
		remaining -= l.Steps[first].price
	}
	return first
}

type slotAssigner struct {
	*plan
	layout         *Layout // whose steps refer to lifetimes, until those have their slots
	nodes          []Node
	firstOverwrite int
	lifetimes      []lifetime
	lifetimeOf     []int // by value
}

// assignSlots finds memory for every step, reusing that of values which have been read for the last time.
func (p *plan) assignSlots(l *Layout, g *Graph, firstOverwrite int) {
	a := &slotAssigner{plan: p, layout: l, nodes: g.Nodes, firstOverwrite: firstOverwrite, lifetimeOf: slices.Repeat([]int{None}, len(g.Nodes))}
	for i := range p.steps {
		a.addOutputs(i, a.addInputs(i))
	}
	var slotOf []int
	l.Slots, slotOf = share(a.lifetimes, g.Nodes)
	l.NoReturn = len(l.Steps)
	for i := range l.Steps {
		s := &l.Steps[i]
		for j, life := range s.Buffers {
			s.Buffers[j] = slotOf[life]
		}
		if s.Work != None {
			s.Work = slotOf[s.Work]
		}
		for _, slot := range append([]int{s.Work}, s.Buffers[s.Inputs:]...) {
			if slot != None {
				l.Slots[slot].FirstWrite = min(l.Slots[slot].FirstWrite, i)
			}
		}
	}
	for _, s := range l.Slots {
		if !g.Nodes[s.First].Host {
			l.DeviceBytes += alloc.Share(s.Bytes)
		}
		if s.Existing && g.Nodes[s.First].Restorable {
			l.NoReturn = min(l.NoReturn, s.FirstWrite)
		}
	}
}

// addInputs returns those that the step could write over.
func (a *slotAssigner) addInputs(now int) (overwritable []int) {
	planned, s := &a.steps[now], &a.layout.Steps[now]
	for i, value := range planned.inputs {
		if a.lifetimeOf[value] == None {
			a.lifetimeOf[value] = a.begin(Slot{Bytes: a.nodes[value].Bytes(), First: value, Existing: true}, beforePlan)
		}
		s.Buffers = append(s.Buffers, a.lifetimeOf[value])
		if a.lastUse[value] != now || a.outlives[value] {
			continue
		}
		life := &a.lifetimes[a.lifetimeOf[value]]
		if a.nodes[value].Restorable && now < a.firstOverwrite {
			life.to, a.layout.Spared = a.firstOverwrite-1, true
			continue
		}
		life.to = now
		if planned.mayOverwrite(i) {
			overwritable = append(overwritable, value)
		}
	}
	return overwritable
}

func (a *slotAssigner) addOutputs(now int, overwritable []int) {
	s := &a.layout.Steps[now]
	for _, value := range a.steps[now].outputs {
		n := &a.nodes[value]
		if i := slices.IndexFunc(overwritable, func(input int) bool { return n.canOverwrite(&a.nodes[input]) }); i >= 0 {
			a.lifetimeOf[value] = a.lifetimeOf[overwritable[i]]
			overwritable = slices.Delete(overwritable, i, i+1)
		} else {
			a.lifetimeOf[value] = a.begin(Slot{Bytes: n.Bytes(), First: value}, now)
		}
		s.Buffers = append(s.Buffers, a.lifetimeOf[value])
		life := &a.lifetimes[a.lifetimeOf[value]]
		life.to = afterPlan
		if a.outlives[value] {
			life.Result = value
		} else if a.lastUse[value] == now {
			life.to = now
		}
	}
	if s.WorkBytes > 0 {
		s.Work = a.begin(Slot{Bytes: s.WorkBytes, First: s.Result, IsWork: true}, now)
		a.lifetimes[s.Work].to = now
	}
}

func (a *slotAssigner) begin(s Slot, from int) int {
	s.Bytes, s.Result, s.FirstWrite = alloc.Rounded(s.Bytes), None, afterPlan
	a.lifetimes = append(a.lifetimes, lifetime{s, from, afterPlan})
	return len(a.lifetimes) - 1
}

// canOverwrite reports whether each element of n would land on the element of input that it has just read.
func (n *Node) canOverwrite(input *Node) bool {
	switch r := n.Recipe.(type) {
	case Reduction, Scatter:
		return false
	case Transform:
		if r.Kind == device.RealToComplex {
			return false
		}
	}
	return n.Len() == input.Len() && n.Type.Size() == input.Type.Size()
}
