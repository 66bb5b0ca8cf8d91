package engine

import (
	"slices"

	backend "gokernel/internal/device"
	"gokernel/internal/device/fused"
)

// A plan is the way to compute every graph of one form. It refers to values by their index in the graph.
type plan struct {
	steps   []step
	slots   []slot
	maxWork int64 // for a convolution's work area
}

// A step is one kernel or library call.
type step struct {
	backend.Step
	result  int   // its first output
	buffers []int // the slots of its inputs, then of its outputs
	inputs  int
	work    int // the slot of its work area, or none

	params    []fused.Scalar // of its kernel
	constants []constantParam
}

// A planner decides which values of a graph are stored in memory. Each of the others is evaluated
// inside the kernels that read it.
type planner struct {
	all     []*node
	nodes   []*node // the pending ones
	drafts  []*draft
	maxWork int64
}

// A node is a value and what the planner has decided about it.
type node struct {
	*Value
	recipe   recipe // the value's, or one that gives the same
	operands []*node

	stored   bool
	outlives bool // whether anything refers to it once the plan has run

	weight   int
	paths    []path
	timing   timing
	lastRead *draft
	stay     int
}

func newPlan(g *graph, maxWork int64) (*plan, *ComputeError) {
	p := &planner{maxWork: maxWork}
	for _, v := range g.values {
		role := v.role()
		n := &node{Value: v, recipe: v.recipe, stored: role == target || v.recipe == nil, outlives: role != internal, timing: ready, stay: none}
		for _, input := range v.inputs {
			n.operands = append(n.operands, p.all[input.index])
		}
		if p.all = append(p.all, n); v.recipe != nil {
			p.nodes = append(p.nodes, n)
		}
	}
	p.pastePatches()
	p.storeAroundLibraries()
	p.storeHeavy()
	p.storeReadThroughSeveralViews()
	p.findSurvivors()
	p.schedule()
	if failure := p.prepare(); failure != nil {
		return nil, failure
	}
	return p.assignSlots(), nil
}

// storeAroundLibraries stores what cannot be fused: results of reductions and libraries, libraries' inputs,
// what is gathered from, and what must be computed once.
func (p *planner) storeAroundLibraries() {
	for _, n := range p.nodes {
		switch n.recipe.(type) {
		case Reduction:
			n.stored = true
		case apply:
			n.stored = n.stored || n.once
		case gathered:
			n.operands[0].stored = true
		case library:
			n.stored = true
			for _, operand := range n.operands {
				operand.stored = true
			}
		}
	}
}

// maxWeight keeps a kernel quick to compile, and its arguments within CUDA's 4 KiB.
const maxWeight = 120

// storeHeavy cuts long chains. A node's weight is about the number of instructions that inlining it adds.
func (p *planner) storeHeavy() {
	for _, n := range p.nodes {
		n.weight = 1
		if v, ok := n.recipe.(view); ok {
			n.weight += 4 * len(v.axes)
		}
		for _, operand := range n.operands {
			if operand.stored {
				n.weight++
			} else {
				n.weight += operand.weight
			}
		}
		n.stored = n.stored || n.weight > maxWeight
	}
}

// A path numbers a chain of views through which a stored node reads another; 0 is the empty chain.
type path int

const scalarPath path = -1

// storeReadThroughSeveralViews stores arithmetic that is read at more than one place for each
// element, as in a stencil. Inlining that would multiply the work with every level. A scalar has only one place.
func (p *planner) storeReadThroughSeveralViews() {
	var last path
	for _, n := range slices.Backward(p.nodes) {
		if _, arithmetic := n.recipe.(apply); arithmetic && len(n.paths) > 1 && n.Len() > 1 {
			n.stored = true
		}
		if n.stored {
			n.paths = []path{0}
		}
		for _, through := range n.paths {
			if n.Len() == 1 {
				through = scalarPath
			} else if _, isView := n.recipe.(view); isView {
				last++
				through = last
			}
			for _, operand := range n.operands {
				if !slices.Contains(operand.paths, through) {
					operand.paths = append(operand.paths, through)
				}
			}
		}
	}
}

// findSurvivors follows up the nodes that something outside the graph refers to. A stored one keeps its
// memory, which spares computing it twice; one that is not stays pending, and so needs its operands.
func (p *planner) findSurvivors() {
	for _, n := range slices.Backward(p.nodes) {
		if n.outlives && !n.stored {
			for _, operand := range n.operands {
				operand.outlives = true
			}
		}
	}
}
