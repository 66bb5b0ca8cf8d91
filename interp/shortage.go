package interp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

const mostHoldersShown = 5

// shortageIn gives the error behind a panic if the main device ran out of memory, and otherwise nil.
func shortageIn(p *rt.Panic) *memory.OutOfMemoryError {
	err, _ := p.Value.(error)
	shortage, ok := errors.AsType[*memory.OutOfMemoryError](err)
	if !ok || shortage.OnHost {
		return nil
	}
	return shortage
}

// describeHolders says who held the memory when it ran out.
func describeHolders(l ledger.Ledger, locals []rt.Local, shortage *memory.OutOfMemoryError) (text string) {
	holders := largestHolders(l, locals, shortage)
	if len(holders) > 0 {
		text = "\nThe largest holders at that moment:"
	}
	for _, h := range holders[:min(len(holders), mostHoldersShown)] {
		text += fmt.Sprintf("\n  %10s  %s", units.Format(h.bytes), h.name)
	}
	return text
}

// describeSurroundings names the other processes on the card, and says what %spill could change.
func describeSurroundings(shortage *memory.OutOfMemoryError) (text string) {
	report, err := engine.Current().Describe()
	if err != nil {
		return ""
	}
	if len(report.Processes) > 0 {
		text = "\nOther processes on " + report.Device + ":"
	}
	for _, n := range report.Neighbours(mostHoldersShown) {
		text += strings.TrimRight(fmt.Sprintf("\n  %10s  %s  %s", n.Size(), n.Name(), n.Command), " ")
	}
	switch mode := report.Spill.Mode; {
	case shortage.HostFull:
		text += fmt.Sprintf("\nTo let the host take more, give %%spill a size or a share of its memory, as in %%spill %v 75%%.", mode)
	case shortage.Limit > 0 && mode != memory.SpillOn && shortage.Requested > shortage.Limit:
		text += "\nEven with %spill on, each tensor must fit under the limit."
	case shortage.Limit > 0 && mode != memory.SpillOn:
		text += "\nWith %spill on, tensors move to the host to stay under the limit."
	case mode == memory.SpillOff && report.Device != "cpu":
		text += "\nWith %spill auto, tensors move to the host when the GPU is full."
	case report.WouldSpill():
		text += "\nSpilling cannot help: one operation needs more than there is room for."
	}
	return text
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
