package engine

// This file uses the Go memory of intermediate values again. Allocating and collecting it would be a third of a small solver's time.
//
// A value that has been released must say so to whoever still has it. So only those are recycled that nobody can
// have: an intermediate is made for other operations to read, as x.Mul(2) is in x.Mul(2).Add(y), and ceases to be
// one if it is ever held or computed.

// mostRecycled has room for the largest accumulation.
const mostRecycled = MostAccumulated

// newValue gives a zero Value.
func (e *Engine) newValue() *Value {
	last := len(e.recycled) - 1
	if last < 0 {
		return &Value{}
	}
	v := e.recycled[last]
	e.recycled[last] = nil
	e.recycled = e.recycled[:last]
	*v = Value{}
	return v
}

// recycle takes an intermediate that has just been released, unless an estimate or an unlocked job may still look at it.
func (e *Engine) recycle(v *Value) {
	if v.claim == nil && v.forked == nil && e.fork == nil && e.leftOver+e.pinning == 0 && !e.spill.pressed && len(e.recycled) < mostRecycled {
		e.recycled = append(e.recycled, v)
	}
}
