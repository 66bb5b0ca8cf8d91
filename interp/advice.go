package interp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/lazy"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
	"gokernel/interp/internal/estimate"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

// advicePatience bounds the estimate behind the advice, which could wait for ever on a lock that the failure left held.
const advicePatience = 3 * time.Second

// advise says what would let a cell that has run out of memory run again. It prefers deleting what the
// cell cannot reach, then keeping less in a loop that grows, and then a higher limit.
func (n *Notebook) advise(cell execution, shortage *memory.OutOfMemoryError, growing *rt.GrowingLoop) string {
	inUse := shortage.Allocated + shortage.Rounding
	needed, foreseen := n.retryNeeds(cell.Cell)
	needed = max(needed, inUse+alloc.Footprint(shortage.Requested))
	if growing != nil && growing.Grown+growing.Each < shortage.Missing() {
		growing = nil
	}
	doubt := ""
	if !foreseen {
		doubt = "\nNot all of the cell could be foreseen, so it may need more."
	}

	l := n.ledger()
	variables, freed := deletionsFor(max(needed-inUse-shortage.Free, 1), n.idleBytes(cell, l))
	if len(variables) > 0 && (foreseen || growing == nil) {
		return fmt.Sprintf("\nTo make room: %%del %s (frees %s)%s", strings.Join(variables, " "), units.Format(freed), doubt)
	}
	limit := ""
	if report, err := engine.Current().Describe(); err == nil && shortage.Limit > 0 && needed <= report.Reserved+report.Free {
		limit = fmt.Sprintf("%%memlimit %dMiB", (needed+units.MiB-1)/units.MiB)
	}
	switch {
	case growing != nil && foreseen && limit != "":
		return adviseOnGrowth(growing, l) + "\nOr raise the limit: " + limit
	case growing != nil:
		return adviseOnGrowth(growing, l)
	case limit != "":
		return "\nNo %del would make enough room.\nTo make room: " + limit + doubt
	}
	return fmt.Sprintf("\nNo %%del would make enough room. Try a smaller size: the cell needs %s.", units.Format(needed))
}

// retryNeeds estimates the most that would be reserved if the cell ran again now. The request that failed
// says too little, since the cell may have gone on to ask for more. Unless foreseen, the figure is a lower bound.
func (n *Notebook) retryNeeds(cell Cell) (bytes int64, foreseen bool) {
	fromUser, interrupts, ended := cell.Interrupts, make(chan struct{}, 2), make(chan struct{})
	defer close(ended)
	go func() {
		select {
		case <-ended:
			return
		case <-fromUser:
		case <-time.After(advicePatience):
		}
		interrupts <- struct{}{}
		interrupts <- struct{}{}
	}()
	cell.Interrupts = interrupts
	r := estimate.Silently(func(pass *estimate.Pass) estimate.Ending {
		return estimate.Ending{Failure: n.estimateOnce(pass, cell)}
	})
	return r.Device.Needed, r.Failure == nil && r.Refusal == nil && !r.Partial
}

// idleBytes gives what deleting some variables would give back to the device, by their sorted names.
// It leaves out all that the cell can reach, and whatever shares a page with that.
func (n *Notebook) idleBytes(cell execution, l ledger.Ledger) map[string]int64 {
	reach, idle := n.reach(cell.program, cell.Rest), map[string]bool{}
	for _, root := range n.roots() {
		name := root.Variable.Name()
		idle[name] = n.names.Lookup(name) != nil && !reach.Includes(root.Memory) // a package's variable cannot be deleted
	}
	for _, variable := range slices.Concat(cell.checked.Declared...) {
		idle[variable.Name()] = false // the estimate has released it already, where the cell does
	}
	bytes := map[string]int64{}
	for _, mapping := range engine.Current().Mappings() {
		var holders []string
		var freed int64 // without the gaps in a shared page, which the cell may have counted on
		for _, tensor := range mapping {
			freed += alloc.Share(deviceBytes(tensor))
			holders = append(holders, l.Holders[tensor]...)
			if len(l.Holders[tensor]) == 0 || reach.Tensors[tensor] {
				holders = append(holders, "")
			}
		}
		if !slices.ContainsFunc(holders, func(name string) bool { return !idle[name] }) {
			slices.Sort(holders)
			bytes[strings.Join(slices.Compact(holders), " ")] += freed
		}
	}
	return bytes
}

// deletionsFor picks sets of variables, the largest first, until deleting them would free enough. It returns none if that cannot be done.
func deletionsFor(missing int64, bySet map[string]int64) (variables []string, freed int64) {
	sets := slices.SortedFunc(maps.Keys(bySet), func(a, b string) int { return cmp.Or(cmp.Compare(bySet[b], bySet[a]), cmp.Compare(a, b)) })
	for _, set := range sets {
		variables = append(variables, slices.DeleteFunc(strings.Fields(set), func(v string) bool { return slices.Contains(variables, v) })...)
		freed = 0
		for other, bytes := range bySet {
			if !slices.ContainsFunc(strings.Fields(other), func(v string) bool { return !slices.Contains(variables, v) }) {
				freed += bytes
			}
		}
		if freed >= missing {
			return variables, freed
		}
	}
	return nil, 0
}

// elementsOfSlice matches a path such as solver.history[0:200].
var elementsOfSlice = lazy.Regexp(`^([\pL\pN_.]+)\[(\d+):(\d+)\]$`)

func adviseOnGrowth(loop *rt.GrowingLoop, l ledger.Ledger) string {
	text := fmt.Sprintf("\nThe loop at %v keeps %s more each iteration, mostly made at %v.", loop.At, units.Format(loop.Each), loop.Origin)
	if loop.Taped {
		return text + "\nTo make room: put groups of iterations in tensor.Checkpoint."
	}
	if loop.InOneTensor {
		return text + " It is one tensor that grows, so each iteration needs room for two copies." +
			"\nTo make room: append the parts to a []*tensor.Tensor, or write them with WithSlice into a tensor of the final size."
	}
	text += "\nTo make room: store x.CPU() in place of each iterate x."
	for _, entry := range l.Entries {
		grew := slices.ContainsFunc(entry.Tensors, func(v *engine.Value) bool { return v.Origin() == loop.Origin })
		if !grew || len(entry.Tensors) < 2 {
			continue
		}
		text += fmt.Sprintf(" First move or drop those in %s", entry.Path)
		if parts := elementsOfSlice().FindStringSubmatch(entry.Path); parts != nil {
			return text + fmt.Sprintf(":\n  for i := %s; i < %s; i++ { %[3]s[i] = %[3]s[i].CPU() }", parts[2], parts[3], parts[1])
		}
		return text + "."
	}
	return text
}
