package engine

import (
	"slices"

	backend "gokernel/internal/device"
)

// A draft is a step that is being planned.
type draft struct {
	kernel  *kernelBuilder // nil for a library call
	library *node
	ready   backend.Step
}

func (d *draft) inputs() []*node {
	if d.kernel == nil {
		return d.library.operands
	}
	return d.kernel.inputs
}

func (d *draft) outputs() []*node {
	if d.kernel == nil {
		return []*node{d.library}
	}
	return d.kernel.outputs
}

func (d *draft) mayOverwrite(input int) bool {
	if d.kernel != nil {
		return d.kernel.ReadsInPlace(input)
	}
	p, pastes := d.library.recipe.(paste)
	return pastes && p.patches && input == 0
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
	for _, n := range p.nodes {
		for _, operand := range n.operands {
			n.timing = timing{max(n.timing.latest, operand.timing.latest), max(n.timing.finished, operand.timing.finished)}
		}
		switch n.recipe.(type) {
		case view, gathered:
			n.timing.finished = n.timing.latest
		}
		if n.stored {
			p.place(n)
		}
	}
	for _, d := range p.drafts {
		for _, n := range slices.Concat(d.outputs(), d.inputs()) {
			n.lastRead = d
		}
	}
}

func (p *planner) place(n *node) {
	last := len(p.drafts) - 1
	if _, ok := n.recipe.(library); ok {
		p.drafts = append(p.drafts, &draft{library: n})
		n.timing = timing{last + 1, last + 1}
		return
	}
	if last < 0 || n.timing.finished == last || p.drafts[last].kernel == nil || !p.drafts[last].kernel.accepts(n) {
		p.drafts = append(p.drafts, &draft{kernel: newKernelBuilder()})
		last++
	}
	p.drafts[last].kernel.addOutput(n)
	n.timing = timing{last, last - 1}
	if _, reduces := n.recipe.(Reduction); reduces {
		n.timing.finished = last
	}
}

// prepare has the back end compile or plan each step.
func (p *planner) prepare() *ComputeError {
	for _, d := range p.drafts {
		result := d.outputs()[0]
		device := result.device()
		err := device.withRoom(0, func() (err error) {
			if d.kernel == nil {
				d.ready, err = prepareLibrary(result.recipe.(library), device.backend, p.maxWork)
			} else {
				d.ready, err = device.backend.Fused(new(d.kernel.Kernel)) // a copy, which keeps no values reachable
			}
			return err
		})
		if err != nil {
			return &ComputeError{result.origin, err}
		}
	}
	return nil
}
