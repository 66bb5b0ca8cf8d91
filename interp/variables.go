package interp

import (
	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/ledger"
)

// Variable describes a variable, or a part of one, in text alone.
type Variable = ledger.Outline

// Variables describes the notebook's variables in alphabetical order and, with parts, their fields and elements.
// It runs none of the notebook's code, and neither computes nor moves a tensor.
func (n *Notebook) Variables(parts bool) []*Variable { return ledger.Outlines(n.ownRoots(), parts) }

// Reset makes all names undefined, those of imports too, and frees the tensors that only they held.
func (n *Notebook) Reset() {
	var names []string
	for _, object := range n.names.Objects() {
		names = append(names, object.Name())
	}
	_ = n.Delete(names...) // which are all defined
	engine.Current().EmptyCache()
}
