package rt

import "reflect"

// Logged lists the old values that the calling goroutine's undo log keeps reachable, and that may lead to tensors.
func Logged() (old []reflect.Value) {
	g := current()
	if g == nil {
		return nil
	}
	for _, e := range g.undo.entries {
		if e.leads && e.old.IsValid() {
			old = append(old, Copy(e.old))
		}
	}
	return old
}
