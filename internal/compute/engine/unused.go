package engine

import "slices"

// Pending reports whether a flush would have anything to compute.
func (p *Pool) Pending() bool {
	if len(p.awaited) == 0 {
		return false
	}
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	return slices.ContainsFunc(p.awaited, (*Value).isPendingResult)
}

func (v *Value) isPendingResult() bool { return v.recipe != nil && v.holds > 0 }

// HoldUnused holds and returns the values that Drain would release although the goroutine has asked
// for them and nothing has read them. The next flush then computes them, as eager code would have.
func (p *Pool) HoldUnused(mark int, survivors ...*Value) (unused []*Value) {
	e := p.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	ending := map[*Value]int{}
	for _, v := range p.values[mark:] {
		if v.recipe == nil || v.holds > 0 || v.awaitedBy != p {
			continue
		}
		if ending[v] == 0 && slices.Contains(p.saved, v) { // to be put back, which is not to be read
			ending[v]++
		}
		ending[v]++
		if ending[v] == v.uses && !slices.ContainsFunc(survivors, func(survivor *Value) bool { return e.own(survivor) == v }) {
			p.hold(v)
			unused = append(unused, v)
		}
	}
	return unused
}
