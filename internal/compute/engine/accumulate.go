package engine

import (
	"slices"
	"time"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
)

// This file lets a short inner loop go on recording, so that all its iterations are one kernel:
//
//	for dx := -3; dx <= 3; dx++ {
//		total = total.Add(weight(x.Roll(dx, 1)))
//	}
//
// That is sure to win, and to need no more memory, only for elementwise arithmetic on arrays that stay where they are.
// Nothing here depends on time or on what is cached, so an estimate decides as the run does.

// The limits of an accumulation.
const (
	// MostAccumulated counts its values and its back edges.
	MostAccumulated = 1024
	mostResults     = 4
	mostSources     = 16
	// longestKernel bounds its price where that would delay an interrupt.
	longestKernel = 100 * time.Millisecond
	// mostLayouts is how many one loop's accumulations may need. Each is slow to compile, and a loop whose
	// count or shifts keep changing would need ever more.
	mostLayouts = 4
)

// A backEdge is what a pool has learnt about one loop.
type backEdge struct {
	refused bool // it flushes each iteration from now on
	layouts []*planner.Layout
}

// An accumulation is the pending work that back edges have let pass since the last flush.
type accumulation struct {
	first, latest *backEdge // nil if there is none
	since         uint64    // the last serial number before that flush
	number        uint32    // marks the values that have been examined
	results, size int
	flops         float64
	sources       []*Value // the computed values that it reads
}

// Accumulates is asked at the back edge of an inner loop, which any comparable value names. It reports whether the
// pending work is better left for a later flush. If not, the caller flushes.
func (p *Pool) Accumulates(edge any) bool {
	if len(p.awaited) == 0 {
		return false
	}
	e, a, here := p.engine, &p.accumulation, p.backEdge(edge)
	e.mu.Lock()
	defer e.mu.Unlock()
	results := p.pendingResults()
	if a.first == nil {
		e.accumulations++
		a.number, a.results = e.accumulations, len(results)
	}
	before := a.size
	switch {
	case here.refused:
		a.refuse()
	case len(results) == 0, e.spill.pressed:
	case !a.addAll(results):
		if a.first == here { // or else this is other work, which follows the loop
			a.refuse()
		}
	case a.size == before && a.latest == here, !a.isSmall(results):
		a.refuse()
	default:
		if a.first == nil {
			a.first = here
		}
		a.latest, a.size = here, a.size+1
		return true
	}
	return false
}

// HasAccumulated reports whether some back edge has passed without a flush, since the last one.
func (p *Pool) HasAccumulated() bool { return p.accumulation.first != nil }

func (p *Pool) backEdge(name any) *backEdge {
	edge := p.backEdges[name]
	if edge == nil {
		if p.backEdges == nil {
			p.backEdges = map[any]*backEdge{}
		}
		edge = &backEdge{}
		p.backEdges[name] = edge
	}
	return edge
}

// pendingResults gives what a flush would compute, and forgets the values that have ceased to be that.
func (p *Pool) pendingResults() []*Value {
	p.awaited = slices.DeleteFunc(p.awaited, func(v *Value) bool {
		if v.isPendingResult() {
			return false
		}
		v.awaitedBy = nil
		return true
	})
	return p.awaited
}

func (a *accumulation) refuse() {
	if a.first != nil {
		a.first.refused = true
	}
}

// addAll examines the values that are new beneath some, and reports whether all fuse into an elementwise kernel.
func (a *accumulation) addAll(values []*Value) bool {
	for _, v := range values {
		if v.examined != a.number && !(a.add(v) && a.addAll(v.inputs)) {
			return false
		}
	}
	return true
}

func (a *accumulation) add(v *Value) bool {
	v.examined, a.size = a.number, a.size+1
	fuses, flops := !v.once, 1
	switch r := v.recipe.(type) {
	case nil:
		a.sources = append(a.sources, v)
		return v.serial <= a.since && !v.isParked()
	case planner.Apply:
		fuses, flops = fuses && r.Op != op.Overlay, r.Op.Flops()
	case planner.View, planner.Gather:
		fuses = fuses && v.inputs[0].showsHeldArray()
	case planner.Constant, planner.Positions, planner.Convert, planner.Reshape:
	default:
		return false
	}
	a.flops += float64(flops) * float64(v.Len())
	return fuses
}

// showsHeldArray reports whether v only rearranges or converts a computed value that has not been replaced.
func (v *Value) showsHeldArray() bool {
	switch v.recipe.(type) {
	case nil:
		return v.holds > 0
	case planner.View, planner.Reshape, planner.Convert:
		return v.inputs[0].showsHeldArray()
	}
	return false
}

// isSmall reports whether the accumulation is within its limits, and keeps no more old values alive than its results replace.
func (a *accumulation) isSmall(results []*Value) bool {
	if a.size >= MostAccumulated || len(results) > min(a.results, mostResults) || len(a.sources) > mostSources {
		return false
	}
	var replaced, room int64
	for _, v := range a.sources {
		if v.holds <= 0 {
			replaced += v.bytes()
		}
	}
	for _, v := range results {
		if room += v.bytes(); v.depth > maxDepth*3/4 {
			return false
		}
	}
	d := results[0].device()
	canStop := d.OnHost && replaced == 0 // between two tiles
	return replaced <= room && (canStop || d.Rates.Time(device.Cost{Flops: a.flops}) <= longestKernel)
}

// noteLayout tells of the layout that has computed the accumulation, if there is one.
func (a *accumulation) noteLayout(l *planner.Layout) {
	if edge := a.first; edge != nil && !slices.Contains(edge.layouts, l) {
		edge.layouts = append(edge.layouts, l)
		edge.refused = edge.refused || len(edge.layouts) >= mostLayouts
	}
}

// restart follows a flush.
func (a *accumulation) restart() {
	clear(a.sources)
	*a = accumulation{since: lastSerial.Load(), sources: a.sources[:0]}
}
