package engine

import (
	"cmp"
	"slices"
	"time"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// This file lets a short inner loop go on recording, so that all its iterations are one kernel:
//
//	for dx := -3; dx <= 3; dx++ {
//		total = total.Add(weight(x.Roll(dx, 1)))
//	}
//
// That is sure to win only for elementwise arithmetic on arrays that stay where they are. It needs no more memory,
// but the values that it replaces last until the next flush, which may include the work that follows the loop.
//
// A loop of a few trips, as over the axes of a volume, is taken as if it had been written out. It may
// also shift what it has changed, and give a result in each trip.
//
// Nothing here depends on time or on what is cached, so an estimate decides as the run does.

// The limits of an accumulation.
const (
	// MostAccumulated counts its back edges, and its values by their weights. It bounds the time to compile.
	MostAccumulated = 768
	mostIdle        = 16 // iterations in a row that record nothing
	mostResults     = 4
	// fewTrips is the length of a loop that is taken as written out, which may then have more results.
	fewTrips, mostResultsWrittenOut = 4, 8
	mostReads                       = 64 // through views, whose time to compile grows faster than their number
	mostSources                     = 16
	// longestKernel bounds its price where that would delay an interrupt.
	longestKernel = 100 * time.Millisecond
	// mostLayouts is how many one loop's accumulations may need, and mostCompiled bounds the sum of their sizes.
	// Each is slow to compile, and a loop whose count or shifts keep changing would need ever more.
	mostLayouts  = 8
	mostCompiled = 2 * MostAccumulated
)

// A backEdge is what a pool has learnt about one loop.
type backEdge struct {
	refused  bool // it flushes each iteration from now on
	layouts  []*planner.Layout
	compiled int
}

// An accumulation is the pending work that back edges have let pass since the last flush.
type accumulation struct {
	first                      *backEdge // nil if there is none
	other                      *backEdge // the latest besides, usually of the loop around
	since                      uint64    // the last serial number before that flush
	number                     uint32    // marks the values that have been examined
	results, size, reads, idle int
	flops                      float64
	writtenOut                 bool     // whether it has done what only a loop of few trips may
	sources                    []*Value // the computed values that it reads
}

// Accumulates is asked at the back edge of an inner loop, which any comparable value names, and which has that many
// trips at most. It reports whether the pending work is better left for a later flush. If not, the caller flushes.
func (p *Pool) Accumulates(edge any, trips int) bool {
	isShort := trips <= fewTrips
	if len(p.awaited) == 0 || p.accumulation.writtenOut && !isShort {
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
	if here != a.first && a.first != nil {
		a.other = here
	}
	a.idle++
	switch {
	case here.refused, len(results) == 0, e.spill.pressed:
	case !a.addAll(results), a.writtenOut && !isShort:
		if a.first == here { // or else this is other work, which follows the loop
			here.refused = true
		}
	case a.idle > mostIdle, !a.isSmall(results), a.outgrown(results) && !isShort:
		a.narrow()
	default:
		a.writtenOut = a.writtenOut || a.outgrown(results)
		if a.writtenOut && p.keepsOldValues(results) {
			break
		}
		a.first, a.size = cmp.Or(a.first, here), a.size+1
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
			p.backEdges, p.readings = map[any]*backEdge{}, map[reading]bool{}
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

// narrow makes later accumulations shorter: a row of a large window, say, in place of the window.
func (a *accumulation) narrow() {
	switch {
	case a.other != nil:
		a.other.refused = true
	case a.first != nil:
		a.first.refused = true
	}
}

// addAll examines the values that are new beneath some, and reports whether all fuse into an elementwise kernel.
func (a *accumulation) addAll(values []*Value) bool {
	for _, v := range values {
		if v.examined != a.number && (!a.add(v) || !a.addAll(v.inputs)) {
			return false
		}
	}
	return true
}

func (a *accumulation) add(v *Value) bool {
	v.examined, a.size, a.idle = a.number, a.size+1, 0
	fuses, flops := !v.once, 1
	switch r := v.recipe.(type) {
	case nil:
		a.sources = append(a.sources, v)
		return v.serial <= a.since && !v.isParked()
	case planner.Apply:
		fuses, flops = fuses && r.Op != op.Overlay, r.Op.Flops()
		a.size += extraWeight(r.Op, v.dtype)
	case planner.View, planner.Gather:
		a.writtenOut = a.writtenOut || !v.inputs[0].showsHeldArray()
		if _, ofView := v.inputs[0].recipe.(planner.View); !ofView || v.inputs[0].examined == a.number {
			a.reads++
		}
	case planner.Constant, planner.Positions, planner.Convert, planner.Reshape:
	default:
		return false
	}
	a.flops += float64(flops) * float64(v.Len())
	return fuses
}

// extraWeight is about how many additions take as long to compile as an operation's code. Most functions have a long path for rare arguments.
func extraWeight(o *op.Op, result dtype.DType) int {
	switch {
	case !o.Dear():
		return 0
	case o.BuiltIn(result):
		return 2
	}
	return 48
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

// outgrown reports whether there are more results than a long loop may have.
func (a *accumulation) outgrown(results []*Value) bool {
	return len(results) > min(a.results, mostResults)
}

// A reading is a value that is read at a result's own positions, or at others.
type reading struct {
	*Value
	shifted bool
}

// keepsOldValues reports whether computing the results at once may take more memory than a trip at a time. That is so
// if a value has been replaced, and no result can be written over it because it is not read, or is read shifted.
func (p *Pool) keepsOldValues(results []*Value) bool {
	read := p.readings
	defer clear(read)
	var keeps func(v *Value, shifted bool) bool
	keeps = func(v *Value, shifted bool) bool {
		if read[reading{v, shifted}] || shifted && v.holds > 0 {
			return false
		}
		read[reading{v, shifted}] = true
		_, isView := v.recipe.(planner.View)
		_, gathers := v.recipe.(planner.Gather)
		return shifted && v.recipe == nil && v.Len() > 1 ||
			slices.ContainsFunc(v.inputs, func(input *Value) bool { return keeps(input, shifted || isView || gathers) })
	}
	return slices.ContainsFunc(results, func(v *Value) bool { return keeps(v, false) }) ||
		slices.ContainsFunc(p.saved, func(v *Value) bool { return v.recipe == nil && v.holds <= 0 && v.Len() > 1 && !read[reading{v, false}] })
}

// isSmall reports whether the accumulation is within its limits, and keeps no more old values alive than its results replace.
func (a *accumulation) isSmall(results []*Value) bool {
	if a.size >= MostAccumulated || a.reads > mostReads || len(results) > mostResultsWrittenOut || len(a.sources) > mostSources {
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
		edge.layouts, edge.compiled = append(edge.layouts, l), edge.compiled+a.size
		edge.refused = edge.refused || len(edge.layouts) >= mostLayouts || edge.compiled > mostCompiled
	}
}

// restart follows a flush.
func (a *accumulation) restart() {
	clear(a.sources)
	*a = accumulation{since: lastSerial.Load(), sources: a.sources[:0]}
}
