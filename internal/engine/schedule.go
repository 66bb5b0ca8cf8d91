package engine

import "gokernel/internal/backend"

// A step is one kernel or library call.
type step struct {
	inputs, outputs []*node
	prepare         func(backend.Backend) (backend.Step, error)
	kernel          *kernelBuilder // nil for a library call
	lastReaderOf    []*node        // the temporaries that die with it
}

// timing says, by their numbers, which steps a node's value depends on.
type timing struct {
	// latest is the last step that it reads from.
	latest int
	// finished is the last step that must be complete. A later one is read only at the same
	// position, so its kernel could compute this node too.
	finished int
}

var ready = timing{-1, -1}

// schedule gives each stored node a step, in the order of the program. A node joins the kernel before it where it can.
func (p *plan) schedule() {
	for _, n := range p.nodes {
		for _, operand := range n.operands {
			n.timing = timing{max(n.timing.latest, operand.timing.latest), max(n.timing.finished, operand.timing.finished)}
		}
		if _, isView := n.recipe.(view); isView {
			n.timing.finished = n.timing.latest
		}
		if n.stored {
			p.place(n)
		}
	}
	for _, s := range p.steps {
		for _, n := range s.outputs {
			n.lastRead = s
		}
		for _, n := range s.inputs {
			n.lastRead = s
		}
	}
	for _, n := range p.nodes {
		if n.stored && !n.outlives {
			n.lastRead.lastReaderOf = append(n.lastRead.lastReaderOf, n)
		}
	}
}

func (p *plan) place(n *node) {
	last := len(p.steps) - 1
	if call, ok := n.recipe.(library); ok {
		p.steps = append(p.steps, &step{inputs: n.operands, outputs: []*node{n}, prepare: call.prepare})
		n.timing = timing{last + 1, last + 1}
		return
	}
	if last < 0 || n.timing.finished == last || !p.steps[last].accepts(n) {
		p.steps = append(p.steps, newKernelStep())
		last++
	}
	p.steps[last].kernel.addOutput(n)
	n.timing = timing{last, last - 1}
	if _, reduces := n.recipe.(reduction); reduces {
		n.timing.finished = last
	}
}

func newKernelStep() *step {
	s := &step{}
	s.kernel = newKernelBuilder(s)
	s.prepare = func(b backend.Backend) (backend.Step, error) { return b.Fused(&s.kernel.Kernel) }
	return s
}

// accepts reports whether s is a kernel over the same grid as n, with room for more.
func (s *step) accepts(n *node) bool {
	k := s.kernel
	if k == nil || s.outputs[0].host != n.host || len(k.Params)+len(s.inputs)+len(s.outputs) > maxWeight {
		return false
	}
	if _, reduces := n.recipe.(reduction); reduces {
		return k.Rows*k.Columns == n.operands[0].Len() && (!k.Reduces() || k.Rows == n.Len())
	}
	return k.Rows*k.Columns == n.Len()
}
