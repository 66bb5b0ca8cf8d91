package planner

import (
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// IsPatch reports whether an array is so large, and a part so small a share of it, that pasting the part pays for a step of its own.
func IsPatch(part, whole int) bool { return whole >= 1<<14 && part <= whole/8 }

// pastePatches turns a small overlay on an array that is in memory into a paste, so that a loop which
// updates a window at a time does not pass over the whole array each time.
func (p *planner) pastePatches() {
	for i, n := range p.pending {
		if apply, ok := n.Recipe.(Apply); !ok || apply.Op != op.Overlay {
			continue
		}
		base, placed := n.operands[2], n.operands[1]
		if _, isView := placed.Recipe.(View); !isView || !IsPatch(placed.operands[0].Len(), placed.Len()) {
			continue
		}
		call, _ := base.Recipe.(Call)
		_, pasted := call.Spec.(device.Paste)
		inMemory, wouldBeCopied := base.Recipe == nil || pasted, base.outlives && !n.stored
		_, fits := device.BoxIn(n.Shape, make([]int, len(n.Shape)), placed.operands[0].Shape, 1)
		if !inMemory || wouldBeCopied || !fits {
			continue
		}
		n.Recipe, n.operands, n.patch = Call{device.Paste{}}, []*node{base, placed.operands[0]}, placed.index
		// A window that was fused into a later step would keep the array from being written over.
		for _, earlier := range p.pending[:i] {
			earlier.stored = earlier.stored || slices.Contains(earlier.operands, base) && IsPatch(earlier.Len(), base.Len())
		}
	}
}

// patchBox is where the view with some index places its input.
func patchBox(g *Graph, placing int) device.Box {
	view, patch := g.view(placing)
	whole, corner := &g.Nodes[placing], make([]int, len(view.Axes))
	for i, axis := range view.Axes {
		corner[i] = -axis.Start
	}
	box, _ := device.BoxIn(whole.Shape, corner, patch, whole.Type.Size()) // pastePatches has seen that it fits
	return box
}

// patchSpec has, in place of the patch's start, a divisor of it that all graphs with this layout share.
func patchSpec(g *Graph, placing int) device.Paste {
	view, patch := g.view(placing)
	whole, box, starts := &g.Nodes[placing], patchBox(g, placing), 0
	for axis := range view.Axes {
		starts |= lowestBit(view.phase(axis, patch)|fused.MostLanes) * Elements(whole.Shape[axis+1:]) * whole.Type.Size()
	}
	box.Start = lowestBit(starts)
	all := device.Box{Planes: 1, Rows: 1, Run: int(whole.Bytes())}
	return device.Paste{Type: whole.Type, Length: whole.Len(), Boxes: []device.Box{all, box}, Patch: true}
}

func lowestBit(n int) int { return n & -n }
