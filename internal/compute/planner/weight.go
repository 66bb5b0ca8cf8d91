package planner

// A weight is about what inlining a node adds to a kernel.
type weight struct {
	instructions, arguments int
	spreads                 bool // it broadcasts a far smaller array
}

// heavy keeps a kernel quick to compile. What is spread from small arrays, as the rays of a scan are,
// may be too large for any memory, so it is stored only when the kernel is full.
func (w *weight) heavy() bool {
	return w.full() || !w.spreads && (w.instructions > 2*maxWeight || w.arguments > maxWeight*3/4)
}

// full keeps a kernel's arguments within CUDA's 4 KiB, at 16 bytes each on top of mostArgumentBytes.
func (w *weight) full() bool { return w.instructions > 6*maxWeight || w.arguments > 150 }

// add counts a node once for each position that it is read at, as a kernel emits it. The coordinates of
// an interpolation are read by every corner and every weight, and would otherwise be stored for that alone.
func (w *weight) add(n *node, here map[*node]bool) {
	if here[n] || w.full() {
		return
	}
	here[n] = true
	w.instructions++
	if _, isConstant := n.Recipe.(Constant); isConstant || n.stored {
		w.arguments++
		return
	}
	if v, isView := n.Recipe.(View); isView {
		here = map[*node]bool{}
		w.spreads = w.spreads || n.operands[0].Len() > 1 && IsPatch(n.operands[0].Len(), n.Len())
		for i, axis := range v.Axes {
			if n.operands[0].Shape[i] != 1 || axis.Edge == Zero {
				w.instructions, w.arguments = w.instructions+4, w.arguments+1
			}
		}
	}
	for _, operand := range n.operands {
		w.add(operand, here)
	}
}

// isHeavy is for a node whose operands have been decided.
func isHeavy(n *node) bool {
	var w weight
	w.add(n, map[*node]bool{})
	return w.heavy()
}
