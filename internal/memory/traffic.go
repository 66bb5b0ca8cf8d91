package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gokernel/internal/units"
)

// Traffic is what spilling has moved in one cell.
type Traffic struct {
	Out, In int64 // bytes to the host, and back
	Copies  int64
	// Busy is the time in which some copy was under way.
	Busy time.Duration
	// OverLimit says that it was the limit, and not the device, that had no room.
	OverLimit bool
	// ByOrigin gives the bytes that were moved either way, by the line that had made them.
	ByOrigin map[Origin]int64
}

// Note says in a few sentences what has moved and what that has cost.
func (t Traffic) Note() string {
	var moved []string
	if t.Out > 0 {
		moved = append(moved, units.Format(t.Out)+" moved to the host")
	}
	if t.In > 0 {
		moved = append(moved, units.Format(t.In)+" came back from the host")
	}
	cause := "Spilled tensors were used"
	if t.Out > 0 && t.OverLimit {
		cause = "Tensors spilled to stay under %memlimit"
	} else if t.Out > 0 {
		cause = "Tensors spilled because the GPU is full"
	}
	origins := slices.SortedFunc(maps.Keys(t.ByOrigin), func(a, b Origin) int {
		return cmp.Or(cmp.Compare(t.ByOrigin[b], t.ByOrigin[a]), a.Cell-b.Cell, a.Line-b.Line)
	})
	return fmt.Sprintf("%s: %s, mostly made at %v. The copies took %v.", cause, strings.Join(moved, " and "), origins[0], t.Busy.Round(time.Millisecond))
}
