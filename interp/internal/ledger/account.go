package ledger

import (
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// mostPlaces keeps a search that fails cheaper than the collection that follows it.
const mostPlaces = 4096

// AccountsFor reports whether a short search from the variables finds tensors of that many bytes.
// It does not try beside goroutines, which could change the sum while it is taken.
func AccountsFor(bytes int64, variables []reflect.Value) (accounted bool) {
	rt.Inspect(func() { accounted = len(rt.Goroutines()) == 0 && unaccounted(bytes, variables) == 0 })
	return accounted
}

func unaccounted(bytes int64, variables []reflect.Value) int64 {
	w, unnamed := walker{seen: map[visit]bool{}}, &path{depth: maxDepth + 1}
	for _, variable := range variables {
		if rt.Leads(variable.Type()) {
			w.queue = append(w.queue, place{path: unnamed, value: variable})
		}
	}
	counted := map[*engine.Value]bool{}
	for i := 0; i < len(w.queue) && bytes > 0; i++ {
		if next := w.queue[i]; rt.Leads(next.value.Type()) && len(w.queue)+breadth(next.value) <= len(variables)+mostPlaces {
			w.look(next)
		}
		for _, s := range w.found {
			if !counted[s.tensor] {
				counted[s.tensor], bytes = true, bytes-s.tensor.Status().Bytes
			}
		}
		w.found = w.found[:0]
	}
	return bytes
}

// breadth is about how many places looking into v leads to.
func breadth(v reflect.Value) int {
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		return v.Cap()
	case reflect.Map:
		return 2 * v.Len()
	}
	return 0
}
