package planner

import (
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// A planner decides which values of a graph are stored in memory. Each of the others is evaluated
// inside the kernels that read it. A stored value that only its own kernel reads stays in registers after all.
//
// It may ask of sizes only what a form's key records: whether two are equal, whether one is 1, and
// whether a value and its input are a patch and its array. A test compares reused plans with new ones.
type planner struct {
	all, pending []*node
	sizes        *sizeTable
	drafts       []*draft
	flopsPerByte int
}

// A node is a value and what the planner has decided about it.
type node struct {
	Node
	index    int
	operands []*node
	patch    int // the view that places its patch, if it has become a paste, or else None

	stored   bool
	outlives bool // whether anything refers to it once the plan has run

	dear   bool // whether computing an element where it is read takes a dear function
	weight int
	exact  weight // found only if that bound is over maxWeight
	views  int    // how many views read it
	paths  []path
	timing timing
}

func newPlanner(g *Graph, sizes *sizeTable) *planner {
	p := &planner{sizes: sizes, flopsPerByte: g.FlopsPerByte}
	for i, given := range g.Nodes {
		n := &node{Node: given, index: i, patch: None, timing: ready}
		n.stored, n.outlives = n.Role == Target || n.Recipe == nil, n.Role != Internal
		for _, input := range n.Inputs {
			n.operands = append(n.operands, p.all[input])
		}
		p.all = append(p.all, n)
		if n.Recipe != nil {
			p.pending = append(p.pending, n)
		}
	}
	return p
}

// storeAroundCalls stores what cannot be fused: results of reductions, scatters, transforms and calls, the inputs of calls,
// what is gathered from, and what must be computed once.
func (p *planner) storeAroundCalls() {
	for _, n := range p.pending {
		switch n.Recipe.(type) {
		case Reduction, Scatter, Transform:
			n.stored = true
		case Apply:
			n.stored = n.stored || n.Once
		case Gather:
			n.operands[0].stored = true
		case Call:
			n.stored = true
			for _, operand := range n.operands {
				operand.stored = true
			}
		}
	}
}

// storeBroadcast stores dear functions that a view spreads over many more elements, each of which would compute them again.
// Plain arithmetic is cheaper than a step of its own, and a kernel computes a scalar once for many elements.
func (p *planner) storeBroadcast() {
	for _, n := range p.pending {
		apply, isApply := n.Recipe.(Apply)
		_, isView := n.Recipe.(View)
		n.dear = isApply && apply.Op.Dear()
		for _, operand := range n.operands {
			if operand.dear && operand.Len() > 1 {
				operand.stored = operand.stored || isView && IsPatch(operand.Len(), n.Len())
				n.dear = n.dear || !operand.stored
			}
		}
	}
}

// maxWeight bounds what one stored value adds to a kernel, so that there are places to cut a kernel that is full.
const maxWeight = 120

// storeHeavy cuts long chains. A node's weight is a quick bound on the instructions that inlining it adds.
func (p *planner) storeHeavy() {
	for _, n := range p.pending {
		if _, isView := n.Recipe.(View); isView {
			n.operands[0].views++
		}
	}
	for _, n := range p.pending {
		n.weight = 1
		if v, ok := n.Recipe.(View); ok {
			n.weight += 4 * len(v.Axes)
		}
		for _, operand := range n.operands {
			if operand.stored {
				n.weight++
			} else {
				n.weight += operand.weight
			}
		}
		n.weight = min(n.weight, maxWeight+1)
		if n.stored || n.weight <= maxWeight || !n.weigh().heavy() {
			continue
		}
		source := n.heavySource()
		if source != nil {
			source.stored = true
		}
		n.stored = source == nil || n.weigh().heavy()
	}
}

// A path numbers a chain of views through which a stored node reads another; 0 is the empty chain.
type path int

const scalarPath path = -1

// storeReadThroughSeveralViews stores arithmetic that is read at more than one place for each
// element, as in a stencil, unless repeating it costs less than writing it and reading it back. The places
// multiply with every level, so deep stencils are cut. A scalar has only one place.
func (p *planner) storeReadThroughSeveralViews() {
	var last path
	for _, n := range slices.Backward(p.pending) {
		if _, arithmetic := n.Recipe.(Apply); arithmetic && len(n.paths) > 1 && n.Len() > 1 && !n.stored {
			n.stored = n.Host || (len(n.paths)-1)*n.flops(map[*node]bool{}) > 2*n.Type.Size()*p.flopsPerByte
		}
		if n.stored {
			n.paths = []path{0}
		}
		for _, through := range n.paths {
			if n.Len() == 1 {
				through = scalarPath
			} else if n.rearranges() {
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

// rearranges reports whether an element of n needs other positions of an operand than its own, outside any transform.
func (n *node) rearranges() bool {
	_, isView := n.Recipe.(View)
	return isView || n.is(device.ComplexToReal)
}

func (n *node) is(kind device.Transform) bool {
	t, transforms := n.Recipe.(Transform)
	return transforms && t.Kind == kind
}

// Rough prices, in additions.
const (
	readFlops    = 2 // of a load, or of a view's index
	gatherFlops  = 16
	builtInFlops = 12 // of a function that has an instruction
	doubleFlops  = 8  // the factor for double precision, which is slow on most cards
)

// flops is the price of computing an element of n where it is read, without the nodes that have been counted at that place.
func (n *node) flops(counted map[*node]bool) (flops int) {
	switch {
	case counted[n] || n.Len() == 1:
		return 0
	case n.stored:
		counted[n] = true
		return readFlops
	}
	counted[n] = true
	switch r := n.Recipe.(type) {
	case View:
		flops, counted = readFlops, map[*node]bool{}
	case Gather:
		flops = gatherFlops
	case Apply:
		d := n.operands[0].Type
		flops = r.Op.Flops() * d.Size() / d.Real().Size()
		if r.Op.BuiltIn(d) {
			flops = builtInFlops
		}
		if d.Real() == dtype.Float64 {
			flops *= doubleFlops
		}
	}
	for _, operand := range n.operands {
		flops += operand.flops(counted)
	}
	return flops
}

// findSurvivors follows up the nodes that something outside the graph refers to. A stored one keeps its
// memory, which spares computing it twice; one that is not stays pending, and so needs its operands.
func (p *planner) findSurvivors() {
	for _, n := range slices.Backward(p.pending) {
		if n.outlives && !n.stored {
			for _, operand := range n.operands {
				operand.outlives = true
			}
		}
	}
}
