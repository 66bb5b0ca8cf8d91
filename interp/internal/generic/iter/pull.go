// Package iter stands in for the standard package's functions.
package iter

import (
	"iter"

	"gokernel/interp/internal/rt"
)

// Pull cannot use the runtime's own coroutines, which a caller cannot leave when it is interrupted.
func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	var latest V
	body := func(self any) {
		seq(func(value V) bool {
			latest = value
			return rt.Yield(self)
		})
	}
	coroutine := rt.NewCoroutine()
	next = func() (value V, ok bool) {
		if !rt.Resume(coroutine, body) {
			return value, false
		}
		value, latest = latest, value
		return value, true
	}
	return next, func() { rt.StopCoroutine(coroutine) }
}

func Pull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	type pair struct {
		key   K
		value V
	}
	nextPair, stop := Pull(func(yield func(pair) bool) {
		seq(func(key K, value V) bool { return yield(pair{key, value}) })
	})
	return func() (K, V, bool) {
		p, ok := nextPair()
		return p.key, p.value, ok
	}, stop
}
