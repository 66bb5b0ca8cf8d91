package rt

import (
	"slices"
	"weak"
)

// A stackMarker is reachable from one goroutine's stack alone. It holds a pointer so that it is
// allocated by itself, and not together with other small objects.
type stackMarker struct{ _ *byte }

func (r *Run) noteExiting(stack *stackMarker) {
	roster.Lock()
	defer roster.Unlock()
	r.exiting = append(r.exiting, weak.Make(stack))
}

// Lingering reports whether the last collection still saw the stack of a goroutine that has stopped.
// Goexit does not unwind: the goroutine reports its end with all its frames, and what they reach, still there.
// A coroutine that the collection has found unreachable counts too, since it is about to end.
func (r *Run) Lingering() bool {
	roster.Lock()
	defer roster.Unlock()
	r.exiting = slices.DeleteFunc(r.exiting, func(stack weak.Pointer[stackMarker]) bool { return stack.Value() == nil })
	for g := range roster.members {
		if g.coroutine != nil && g.coroutine.handle.Value() == nil && !g.brake.isOverdue() {
			return true
		}
	}
	return len(r.exiting) > 0
}
