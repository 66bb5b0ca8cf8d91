package interp

import (
	"go/types"
	"reflect"

	"gokernel/internal/engine"
	"gokernel/interp/internal/ledger"
)

// collect frees the tensors that the notebook cannot reach. A collection takes time in proportion to
// the heap, which grows with a session, so there is none if the variables account for every byte.
func (n *Notebook) collect() {
	if bytes, known := liveBytes(); !known || bytes > 0 && !ledger.AccountsFor(bytes, n.variables()) {
		engine.Collect()
	}
}

// liveBytes is what all tensors take, wherever they are. It is unknown until something has started the driver.
func liveBytes() (bytes int64, known bool) {
	if _, open := engine.StatsIfOpen(); !open {
		return 0, false
	}
	report, err := engine.Describe()
	return report.Allocated + report.Host + report.Parked, err == nil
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
