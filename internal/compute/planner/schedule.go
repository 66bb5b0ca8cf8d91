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

// schedule gives each stored node a step, in the order of the program. A node joins an earlier kernel where it can.
func (p *planner) schedule() {
	for _, n := range p.pending {
		for _, operand := range n.operands {
			n.timing = timing{max(n.timing.latest, operand.timing.latest), max(n.timing.finished, operand.timing.finished)}
		}
		if _, gathers := n.Recipe.(Gather); gathers {
			n.timing.finished = max(n.timing.finished, n.operands[0].timing.latest)
		} else if n.rearranges() {
			n.timing.finished = n.timing.latest
		}
		if n.stored {
			p.addToStep(n)
		}
	}
}

func (p *planner) addToStep(n *node) {
	step := len(p.drafts)
	if _, ok := n.Recipe.(Call); ok {
		p.drafts = append(p.drafts, &draft{call: n})
		n.timing = timing{step, step}
		return
	}
	if joined := p.kernelToJoin(n); joined != None {
		step = joined
	} else {
		p.drafts = append(p.drafts, &draft{kernel: newKernelBuilder(p.sizes)})
	}
	p.drafts[step].kernel.addOutput(n)
	n.timing = timing{step, step - 1}
	if n.grid() != n {
		n.timing.finished = step
	}
}

// lookBack is how many of the latest steps a node may join.
const lookBack = 6

// kernelToJoin gives a step that can compute n too, or None. Computing an array early would hold its memory
// for longer, so only a single number goes back past anything but a paste.
func (p *planner) kernelToJoin(n *node) int {
	_, transforms := n.Recipe.(Transform)
	earliest := max(n.timing.finished+1, n.timing.latest, len(p.drafts)-lookBack)
	for step := len(p.drafts) - 1; step >= earliest; step-- {
		k := p.drafts[step].kernel
		// A transform's order of positions may be slow, so it shares a kernel only where that saves a trip through memory.
		if k != nil && k.accepts(n) && (!transforms && k.transforms == 0 || step == n.timing.latest) {
			return step
		}
		if n.Len() > 1 && (k != nil || p.drafts[step].call.patch == None) {
			break
		}
	}
	return None
}

// keepInRegisters drops the outputs that nothing needs outside their own kernel.
func (p *planner) keepInRegisters() {
	isRead := map[*node]bool{}
	for _, d := range slices.Backward(p.drafts) {
		k := d.kernel
		if k == nil {
			for _, operand := range d.call.operands {
				isRead[operand] = true
			}
			continue
		}
		for i := len(k.outputs) - 2; i >= 0; i-- {
			if n := k.outputs[i]; !n.outlives && !isRead[n] && n.grid() == n {
				k.outputs, k.Outputs = slices.Delete(k.outputs, i, i+1), slices.Delete(k.Outputs, i, i+1)
			}
		}
		for _, input := range k.inputs {
			isRead[input] = true
		}
	}
}
