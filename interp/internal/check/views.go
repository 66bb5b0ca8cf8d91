package check

import (
	"go/types"
	"iter"
	"maps"

	"gokernel/interp/internal/library"
)

// Separate gives a cell's text twice: with its statements blanked out, and with its declarations.
func Separate(text string) (declarations, statements string) {
	p := split(text)
	return string(p.declarations), string(p.statements)
}

// Library returns the compiled packages that the notebook imports from.
func (n *Notebook) Library() *library.Library { return n.library }

// Unordered is Objects without the cost of sorting.
func (n *Notebook) Unordered() iter.Seq[types.Object] { return maps.Values(n.names) }
