package check

import (
	"maps"
	"slices"
)

// Checkpoint returns a function that takes back all that is committed and declared after it. A cell's
// methods are for its Discard to take back.
func (n *Notebook) Checkpoint() (takeBack func()) {
	saved := *n
	saved.names, saved.olderTypes, saved.replaced = maps.Clone(n.names), maps.Clone(n.olderTypes), slices.Clone(n.replaced)
	saved.retired, saved.definitions, saved.usages = maps.Clone(n.retired), maps.Clone(n.definitions), maps.Clone(n.usages)
	saved.packages, saved.code, saved.facts = maps.Clone(n.packages), maps.Clone(n.code), maps.Clone(n.facts)
	initialized := map[*SourcePackage]bool{}
	for _, p := range n.packages {
		initialized[p] = p.initialized
	}
	return func() {
		maps.Copy(n.code, saved.code) // the rest stays, since standard generic functions are loaded only once
		saved.code = n.code
		*n = saved
		for p, was := range initialized {
			p.initialized = was
		}
	}
}
