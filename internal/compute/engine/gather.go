package engine

import (
	"cmp"
	"slices"

	"gokernel/internal/compute/planner"
)

// visit is what a value is within the graph that is being gathered. It is kept in the value, which spares each flush a map.
type visit struct {
	graph    uint64
	index    int32
	readers  int32 // counting each operand
	saves    int32 // its uses that end if the flush succeeds
	isTarget bool
	isWanted bool // a target that an interrupt leaves pending
}

// wantedBack reports whether the value must outlive an abandoned flush, although it need not outlive one that succeeds.
func (v *visit) wantedBack() bool { return v.isWanted || v.saves > 0 }

func (v *Value) role() planner.Role {
	if v.isTarget {
		return planner.Target
	}
	return v.roleBeside(v.readers + v.saves)
}

// roleBeside is the role of a value that is no target, given how many of its uses the flush ends.
func (v *Value) roleBeside(uses int32) planner.Role {
	if v.holds > 0 || v.uses > int(uses) || v.storage != nil && v.storage.pins > 0 {
		return planner.Referenced
	}
	return planner.Internal
}

// markTargets begins a graph, and appends the values that the request is for.
func (e *Engine) markTargets(req *request, targets []*Value) []*Value {
	e.graphs++
	mark := func(v *Value, isWanted bool) {
		if v != nil && v.recipe != nil && v.graph != e.graphs { // another goroutine may have computed it meanwhile
			v.visit, targets = visit{graph: e.graphs, isTarget: true, isWanted: isWanted}, append(targets, v)
		}
	}
	for _, v := range req.held {
		mark(v, false)
	}
	mark(req.wanted, true)
	for _, v := range req.part {
		mark(v, true)
	}
	return targets
}

// markSaved counts the uses that end if the flush succeeds. That means nothing for a value outside the graph.
func (e *Engine) markSaved(req *request) {
	for _, list := range req.expendable {
		for _, v := range list {
			if v.graph != e.graphs {
				v.visit = visit{graph: e.graphs}
			}
			v.saves++
		}
	}
}

// gather finds the values that a request computes or reads, in the order in which they were made.
// It reports busy if one of them is claimed by another flush.
func (r *run) gather(req *request) (busy bool, failure *ComputeError) {
	e := r.engine
	r.forget()
	r.values = e.markTargets(req, r.values)
	var room [16]*Value
	targets := append(room[:0], r.values...)
	for i := 0; i < len(r.values); i++ {
		v := r.values[i]
		if v.claim != nil {
			return true, nil
		}
		for _, input := range v.inputs {
			if input.err != nil {
				return false, &ComputeError{v.origin, input.err}
			}
			if input.graph != e.graphs {
				input.visit, r.values = visit{graph: e.graphs}, append(r.values, input)
			}
			input.readers++
		}
	}
	e.markSaved(req)
	r.sortValues()
	for i, v := range r.values {
		v.index = int32(i)
	}
	r.targets = r.targets[:0]
	for _, v := range targets {
		r.targets = append(r.targets, int(v.index))
	}
	return false, nil
}

// sortValues puts the values in the order of their serial numbers. A goroutine's are nearly consecutive, so
// most can be put straight in their places, without comparing.
func (r *run) sortValues() {
	var newest uint64
	for _, v := range r.values {
		newest = max(newest, v.serial)
	}
	r.recent = slices.Grow(r.recent[:0], 4*len(r.values))[:4*len(r.values)]
	recent, older := r.recent, r.values[:0]
	for _, v := range r.values {
		if age := newest - v.serial; age < uint64(len(recent)) {
			recent[age] = v
		} else {
			older = append(older, v)
		}
	}
	slices.SortFunc(older, func(a, b *Value) int { return cmp.Compare(a.serial, b.serial) })
	values, age := r.values, 0
	for last := len(values) - 1; last >= len(older); age++ {
		if recent[age] != nil {
			values[last] = recent[age]
			last--
		}
	}
	clear(recent[:age])
}

// claim describes the gathered values to the planner, and keeps other goroutines from changing what the run needs.
func (r *run) claim() {
	values, count := r.values, 0
	for _, v := range values {
		count += len(v.inputs)
	}
	nodes, sources, edges := zeros(r.graph.Nodes, len(values)), zeros(r.sources, len(values)), zeros(r.edges, count)
	r.graph.Nodes, r.sources, r.edges = nodes, sources, edges
	r.computed, r.variable = r.computed[:0], r.variable[:0]
	r.noteDevice()
	for i := len(values) - 1; i >= 0; i-- {
		// Field by field, since building a Node and copying it shows in a small solver's time.
		v, n, s := values[i], &nodes[i], &sources[i]
		n.Recipe, n.Shape = v.recipe, v.shape
		n.Type, n.Host, n.Role = v.dtype, v.host, v.role()
		s.kind, s.readers, s.wantedBack = v.kind, v.readers, v.wantedBack()
		s.restorable = s.restorable || s.wantedBack || n.Role == planner.Referenced
		switch recipe := v.recipe.(type) {
		case nil:
			r.computed = append(r.computed, i)
			r.pin(i)
			if n.Role == planner.Internal {
				v.claim, n.Restorable = r, s.restorable
			}
			continue
		case planner.Apply:
			s.op = recipe.Op
		default:
			r.variable = append(r.variable, i)
		}
		v.claim, n.Once = r, v.once
		for j, input := range v.inputs {
			edges[j] = int(input.index)
			sources[input.index].restorable = sources[input.index].restorable || s.restorable
		}
		n.Inputs, edges = edges[:len(v.inputs)], edges[len(v.inputs):]
	}
	slices.Reverse(r.computed)
}

// zeros gives n of them, in the room of an old slice if that is enough.
func zeros[T any](old []T, n int) []T {
	clear(old)
	return slices.Grow(old[:0], n)[:n]
}

func (r *run) noteDevice() {
	if main := r.engine.main; main != nil {
		r.graph.FlopsPerByte = main.FlopsPerByte
	}
}

func (r *run) pin(value int) {
	r.sources[value].storage = r.values[value].storage
	r.sources[value].storage.pin()
}

func (r *run) unpin() {
	for _, i := range r.computed {
		r.sources[i].storage.unpin()
		r.sources[i].storage = nil
	}
}

func (r *run) unclaim() {
	for _, v := range r.values {
		if v != nil && v.claim == r {
			v.claim = nil
		}
	}
}

// forget lets go of the run's values, which it would otherwise keep reachable.
func (r *run) forget() {
	clear(r.values)
	r.values = r.values[:0]
}
