package interp

import (
	"go/types"
	"reflect"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

// collect frees the tensors that the notebook cannot reach. A collection takes time in proportion to
// the heap, which grows with a session, so there is none if the variables account for every byte.
func (n *Notebook) collect(run *rt.Run) {
	if bytes := engine.LiveBytes(); bytes == 0 || ledger.AccountsFor(bytes, n.variables()) {
		engine.SkipCollection()
		return
	}
	engine.Collect()
	for tries := 0; tries < 20 && run.Lingering(); tries++ {
		time.Sleep(time.Millisecond)
		engine.Collect()
	}
}

func (n *Notebook) variables() (memories []reflect.Value) {
	for object := range n.names.Unordered() {
		if variable, ok := object.(*types.Var); ok {
			if memory, err := n.linker.Variable(variable); err == nil {
				memories = append(memories, memory)
			}
		}
	}
	return memories
}
