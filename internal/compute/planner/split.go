package planner

import "slices"

// Split chooses values to compute first, when a graph needs more memory than there is. What is left needs
// fewer arrays at once. It cuts between steps if it can, and otherwise inside the one kernel.
// It returns none if the graph is one operation.
func (c *Cache) Split(g *Graph) []int {
	p, _ := c.plan(g)
	if half := len(p.steps) / 2; half > 0 {
		return p.leftBy(half)
	}
	step := &p.steps[0]
	if half := len(step.outputs) / 2; half > 0 {
		return step.outputs[:half]
	}
	return step.middle(g)
}

// leftBy lists what the steps before one leave behind.
func (p *plan) leftBy(step int) (left []int) {
	for _, s := range p.steps[:step] {
		for _, value := range s.outputs {
			if p.lastUse[value] >= step || p.outlives[value] {
				left = append(left, value)
			}
		}
	}
	return left
}

// middle finds the value inside a kernel that takes the place of about half of its inputs' bytes.
func (s *plannedStep) middle(g *Graph) (best []int) {
	reads := map[int][]int{} // for each value, the kernel's inputs beneath it
	for _, input := range s.inputs {
		reads[input] = []int{input}
	}
	result := s.outputs[0]
	all := g.bytes(s.inputs)
	least := all + g.Nodes[result].Bytes()
	for value := range result {
		n := &g.Nodes[value]
		if !slices.Contains(s.covers, value) || slices.Contains(s.inputs, value) {
			continue
		}
		for _, input := range n.Inputs {
			reads[value] = append(reads[value], reads[input]...)
		}
		slices.Sort(reads[value])
		reads[value] = slices.Compact(reads[value])
		beneath := g.bytes(reads[value])
		if need := max(beneath, all-beneath+g.Nodes[result].Bytes()) + n.Bytes(); need < least {
			best, least = []int{value}, need
		}
	}
	return best
}

func (g *Graph) bytes(values []int) (bytes int64) {
	for _, value := range values {
		bytes += g.Nodes[value].Bytes()
	}
	return bytes
}
