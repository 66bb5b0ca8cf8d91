package planner

import "slices"

// A draft is a step that is being planned.
type draft struct {
	kernel *kernelBuilder // nil for a call
	call   *node
}

func (d *draft) finish() plannedStep {
	if d.kernel == nil {
		return plannedStep{inputs: indices(d.call.operands), outputs: []int{d.call.index}, covers: []int{d.call.index}, patch: d.call.patch}
	}
	slices.Sort(d.kernel.covers)
	return plannedStep{
		inputs: indices(d.kernel.inputs), outputs: indices(d.kernel.outputs), covers: slices.Compact(d.kernel.covers),
		kernel: new(d.kernel.kernelForm), patch: None,
	}
}

func indices(nodes []*node) (all []int) {
	for _, n := range nodes {
		all = append(all, n.index)
	}
	return all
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
func (p *planner) schedule() {
	for _, n := range p.pending {
		for _, operand := range n.operands {
			n.timing = timing{max(n.timing.latest, operand.timing.latest), max(n.timing.finished, operand.timing.finished)}
		}
		switch n.Recipe.(type) {
		case View, Gather:
			n.timing.finished = n.timing.latest
		}
		if n.stored {
			p.addToStep(n)
		}
	}
}

func (p *planner) addToStep(n *node) {
	last := len(p.drafts) - 1
	if _, ok := n.Recipe.(Call); ok {
		p.drafts = append(p.drafts, &draft{call: n})
		n.timing = timing{last + 1, last + 1}
		return
	}
	if last < 0 || n.timing.finished == last || p.drafts[last].kernel == nil || !p.drafts[last].kernel.accepts(n) {
		p.drafts = append(p.drafts, &draft{kernel: newKernelBuilder(p.sizes)})
		last++
	}
	p.drafts[last].kernel.addOutput(n)
	n.timing = timing{last, last - 1}
	if _, reduces := n.Recipe.(Reduction); reduces {
		n.timing.finished = last
	}
}
