package interp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

const mostHoldersShown = 5

// adviseOn says who held the memory when it ran out, and what would make room.
func (n *Notebook) adviseOn(shortage *memory.OutOfMemoryError, locals []rt.Local) string {
	if shortage.OnHost {
		return ""
	}
	l := n.ledger()
	var text strings.Builder
	if holders := largestHolders(l, locals, shortage); len(holders) > 0 {
		text.WriteString("\nThe largest holders at that moment:")
		for _, h := range holders[:min(len(holders), mostHoldersShown)] {
			fmt.Fprintf(&text, "\n  %10s  %s", units.Format(h.bytes), h.name)
		}
	}
	if variables, freed := deletionsFor(shortage.Missing(), l); len(variables) > 0 {
		fmt.Fprintf(&text, "\nTo make room: %%del %s (frees %s)", strings.Join(variables, " "), units.Format(freed))
	} else {
		text.WriteString("\nNo %del would make enough room. Try a smaller size")
		if shortage.Limit > 0 {
			text.WriteString(", or raise %memlimit")
		}
		text.WriteString(".")
	}
	return text.String()
}

type holder struct {
	name  string
	bytes int64
}

// largestHolders puts what the cell's frames and its unfinished work held beside the notebook's variables.
func largestHolders(l ledger.Ledger, locals []rt.Local, shortage *memory.OutOfMemoryError) (holders []holder) {
	unnamed := maps.Clone(shortage.ByOrigin)
	for _, h := range holdings(l) {
		if h.Memory == memory.OnDevice {
			holders = append(holders, holder{fmt.Sprintf("%s, from In[%d]:%d", h.Name, h.Cell, h.Line), h.Bytes})
		}
	}
	for tensor := range l.Holders {
		unnamed[tensor.Origin()] -= deviceBytes(tensor)
	}
	for origin, bytes := range unnamed {
		if bytes <= 0 {
			continue
		}
		kind := "temporaries"
		if i := slices.IndexFunc(locals, func(local rt.Local) bool { return local.Origin == origin }); i >= 0 {
			kind = strings.TrimSuffix("locals of "+locals[i].Function, " of ")
		}
		holders = append(holders, holder{fmt.Sprintf("%s, from In[%d]:%d (now released)", kind, origin.Cell, origin.Line), bytes})
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.name, b.name)) })
	return holders
}

// deletionsFor picks variables, the largest holders first, until deleting them would free enough.
// A tensor is freed only if all its holders go. It returns none if that cannot be done.
func deletionsFor(missing int64, l ledger.Ledger) (variables []string, freed int64) {
	bySet := map[string]int64{}
	for tensor, holders := range l.Holders {
		if !slices.Contains(holders, "") {
			bySet[strings.Join(slices.Sorted(slices.Values(holders)), " ")] += deviceBytes(tensor)
		}
	}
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
