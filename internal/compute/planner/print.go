package planner

import (
	"fmt"
	"strings"
)

// String prints the layout, a step a line: the slots that it writes and reads, and what it is. Then come the slots.
// A * marks the first step after which the flush cannot be abandoned.
func (l *Layout) String() string {
	var text strings.Builder
	for i, s := range l.Steps {
		if i == l.NoReturn {
			text.WriteString("* ")
		}
		fmt.Fprintf(&text, "%s <- %s: %v", slotNames(s.Buffers[s.Inputs:]), slotNames(s.Buffers[:s.Inputs]), s.Spec)
		if s.Work != None {
			fmt.Fprintf(&text, ", working in s%d", s.Work)
		}
		text.WriteByte('\n')
	}
	for i, s := range l.Slots {
		fmt.Fprintf(&text, "s%d: %d bytes", i, s.Bytes)
		if s.Existing {
			fmt.Fprintf(&text, ", from value %d", s.First)
		}
		if s.Result != None {
			fmt.Fprintf(&text, ", to value %d", s.Result)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func slotNames(slots []int) string {
	names := make([]string, len(slots))
	for i, slot := range slots {
		names[i] = fmt.Sprintf("s%d", slot)
	}
	return strings.Join(names, " ")
}
