package engine

// Retain keeps values alive without asking for them to be computed, until Release. Both ignore nil.
func Retain(values ...*Value) {
	mu.Lock()
	defer mu.Unlock()
	for _, v := range values {
		if v != nil {
			v.remember()
			v.uses++
		}
	}
}

// Release undoes Retain.
func Release(values ...*Value) {
	mu.Lock()
	defer mu.Unlock()
	for _, v := range values {
		if v != nil {
			v.unuse()
		}
	}
}

// HoldForCell counts the elements of a slice that is handed to a notebook, where every place in
// memory holds its tensor. In a compiled program they stay with the enclosing scope, and it reports false.
func HoldForCell(values []*Value) bool {
	mu.Lock()
	defer mu.Unlock()
	pool := currentPool()
	if pool.origin != nil {
		pool.hold(values)
	}
	return pool.origin != nil
}

// A Moment is when a value was made, and how.
type Moment struct {
	// Flushes counts the graphs that had been computed.
	Flushes uint64
	// Library is true of a library's result.
	Library bool
}

// Made describes a value that has just been made.
func (v *Value) Made() Moment {
	mu.Lock()
	defer mu.Unlock()
	_, isLibrary := v.recipe.(library)
	return Moment{lastGraph, isLibrary}
}

// ID tells v from every other value, without keeping it reachable.
func (v *Value) ID() uint64 { return v.serial }

// ComputeOnce has the arithmetic behind v stored rather than fused into each reader. Two kernels may
// round it differently, which matters where one looks for the value that the other found.
func ComputeOnce(v *Value) {
	mu.Lock()
	defer mu.Unlock()
	for v.remember(); ; {
		switch v.recipe.(type) {
		case view, reshape, convert, alias:
			v = v.inputs[0]
		default:
			v.once = true
			return
		}
	}
}
