package engine

import "slices"

// Replace is an assignment to several places at once, as a transaction. It computes the next values,
// over the previous ones where nothing else needs those, and moves the places' holds to them. If that
// fails, the previous values are untouched and still held. Both lists may contain nil.
//
// The next values' temporaries must have been drained from the pool, or they keep what they read.
func Replace(previous, next []*Value) error {
	mu.Lock()
	defer mu.Unlock()
	isNil := func(v *Value) bool { return v == nil }
	previous, next = slices.DeleteFunc(slices.Clone(previous), isNil), slices.DeleteFunc(slices.Clone(next), isNil)
	for _, v := range next {
		if v.err != nil {
			return v.err
		}
	}
	pool := currentPool()
	pool.hold(next)
	for _, v := range previous {
		v.unhold()
	}
	err := flushReleasing(nil, previous)
	if err != nil {
		for _, v := range previous {
			v.holds++
		}
		for _, v := range next {
			v.unhold()
			v.unuse()
		}
	}
	for _, v := range previous {
		v.unuse()
	}
	return err
}
