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

// weigh is for a node whose operands have been decided.
func (n *node) weigh() *weight {
	n.exact = weight{}
	n.exact.add(n, map[*node]bool{})
	return &n.exact
}

// heavySource finds the arithmetic that has most of n's weight, if several views read it, as a filter's taps do.
// The cut belongs there: one after it would be repeated for each tap, and store an array for each.
func (n *node) heavySource() *node {
	half, shared := n.exact.instructions/2, false
	for len(n.operands) > 0 {
		var heaviest *node
		for _, operand := range n.operands {
			if !operand.stored && operand.exact.instructions > half {
				heaviest = operand
			}
		}
		if heaviest == nil || IsPatch(n.Len(), heaviest.Len()) {
			break
		}
		n, shared = heaviest, shared || heaviest.views > 1
		if _, arithmetic := n.Recipe.(Apply); arithmetic && shared {
			return n
		}
	}
	return nil
}
