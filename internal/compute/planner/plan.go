package planner

import (
	"slices"

	"gokernel/internal/device/fused"
)

// A plan is the way to compute every graph of one form. It refers to values by their index in the graph.
type plan struct {
	steps    []plannedStep
	outlives []bool // whether anything refers to a value once the plan has run
	lastUse  []int  // the last step that writes or reads each stored value
}

// A plannedStep is one kernel or call.
type plannedStep struct {
	inputs, outputs []int
	covers          []int // the values that it computes, whether it stores them or not

	kernel *kernelForm // nil for a call
	patch  int         // the view that places a patch, if the step pastes one, or else None
}

// A kernelForm is a kernel without its sizes.
type kernelForm struct {
	fused.Kernel
	grid int // a value with one element for each position
	rows int // a value with one for each row, or None if there is only one row
	// A value with the shape of the signal that it transforms, or None, and the axis.
	signal, axis int
	parameters   []parameter
}

// A parameter says where one of a kernel's Params comes from.
type parameter struct {
	slot int
	kind parameterKind
	of   int // the number of a size, or else the index of a value
	axis int // of an offset
}

type parameterKind uint8

const (
	sizeParameter   parameterKind = iota // the same in every launch of a Layout
	scalarParameter                      // of a Constant
	offsetParameter                      // of a View
	cornerParameter                      // the first byte of the patch that a View places
)

func newPlan(g *Graph, sizes *sizeTable) *plan {
	p := newPlanner(g, sizes)
	p.pastePatches()
	p.storeAroundCalls()
	p.storeBroadcast()
	p.storeHeavy()
	p.storeReadThroughSeveralViews()
	p.findSurvivors()
	p.schedule()
	p.keepInRegisters()

	result := &plan{lastUse: make([]int, len(p.all))}
	for _, n := range p.all {
		result.outlives = append(result.outlives, n.outlives)
	}
	for i, d := range p.drafts {
		s := d.finish()
		for _, value := range slices.Concat(s.inputs, s.outputs) {
			result.lastUse[value] = i
		}
		result.steps = append(result.steps, s)
	}
	return result
}

// mayOverwrite reports whether the step could write an output over one of its inputs.
func (s *plannedStep) mayOverwrite(input int) bool {
	if s.kernel != nil {
		return s.kernel.ReadsInPlace(input)
	}
	return s.patch != None && input == 0
}
