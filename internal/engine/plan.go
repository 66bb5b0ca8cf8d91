package engine

import (
	"cmp"
	"slices"
)

// A plan computes some pending values. It decides which values of their graph are stored in memory;
// each of the others is evaluated inside the kernels that read it.
type plan struct {
	nodes []*node // the pending values, inputs first
	steps []*step
}

// A node is a value and what a plan has decided about it.
type node struct {
	*Value
	operands []*node
	readers  int // among the plan's nodes, counting each operand

	stored   bool
	outlives bool  // whether anything refers to it once the plan has run
	block    block // of a node that the plan computes

	weight   int
	paths    []path
	timing   timing
	lastRead *step
}

func newPlan(targets []*Value) (*plan, *ComputeError) {
	p := &plan{}
	if err := p.gather(targets); err != nil {
		return nil, err
	}
	p.storeAroundLibraries()
	p.storeHeavy()
	p.storeReadThroughSeveralViews()
	p.findSurvivors()
	p.schedule()
	return p, nil
}

func (p *plan) gather(targets []*Value) (failure *ComputeError) {
	nodes := map[*Value]*node{}
	var visit func(v *Value) *node
	visit = func(v *Value) *node {
		if n := nodes[v]; n != nil {
			return n
		}
		n := &node{Value: v, stored: v.recipe == nil, timing: ready}
		nodes[v] = n
		for _, input := range v.inputs {
			if input.err != nil {
				failure = &ComputeError{v.origin, input.err}
			}
			operand := visit(input)
			operand.readers++
			n.operands = append(n.operands, operand)
		}
		if v.recipe != nil {
			p.nodes = append(p.nodes, n)
		}
		return n
	}
	for _, v := range targets {
		n := visit(v)
		n.stored, n.outlives = true, true
	}
	slices.SortFunc(p.nodes, func(a, b *node) int { return cmp.Compare(a.serial, b.serial) })
	return failure
}

// storeAroundLibraries stores what cannot be fused: results of reductions and libraries, and libraries' inputs.
func (p *plan) storeAroundLibraries() {
	for _, n := range p.nodes {
		switch n.recipe.(type) {
		case reduction:
			n.stored = true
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
func (p *plan) storeHeavy() {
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

// storeReadThroughSeveralViews stores arithmetic that is read at more than one place for each
// element, as in a stencil. Inlining that would multiply the work with every level.
func (p *plan) storeReadThroughSeveralViews() {
	var last path
	for _, n := range slices.Backward(p.nodes) {
		if _, arithmetic := n.recipe.(apply); arithmetic && len(n.paths) > 1 {
			n.stored = true
		}
		if n.stored {
			n.paths = []path{0}
		}
		for _, through := range n.paths {
			if _, isView := n.recipe.(view); isView {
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

// findSurvivors marks the nodes that something outside the plan refers to. A stored one keeps its
// memory, which spares computing it twice; one that is not stays pending, and so needs its operands.
func (p *plan) findSurvivors() {
	for _, n := range slices.Backward(p.nodes) {
		n.outlives = n.outlives || n.holds > 0 || n.uses > n.readers
		if n.outlives && !n.stored {
			for _, operand := range n.operands {
				operand.outlives = true
			}
		}
	}
}
