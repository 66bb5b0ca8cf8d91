package engine

import (
	"cmp"
	"slices"

	"gokernel/internal/compute/planner"
)

// visit is what a value is within the graph that is being gathered. It is kept in the value, which spares each flush a map.
type visit struct {
	graph      uint64
	index      int32
	readers    int32 // counting each operand
	saves      int32 // its uses that end if the flush succeeds
	isTarget   bool
	restorable bool
}

func (v *Value) role() planner.Role {
	switch {
	case v.isTarget:
		return planner.Target
	case v.holds > 0 || v.uses > int(v.readers+v.saves) || v.storage != nil && v.storage.pins > 0:
		return planner.Referenced
	}
	return planner.Internal
}

// gather finds the values that a request computes or reads, in the order in which they were made.
// It reports busy if one of them is claimed by another flush.
func (r *run) gather(req *request) (busy bool, failure *ComputeError) {
	e := r.engine
	e.graphs++
	add := func(v *Value) {
		if v.graph != e.graphs {
			v.visit = visit{graph: e.graphs}
			r.values = append(r.values, v)
		}
	}
	r.forget()
	for _, v := range req.held {
		if v.recipe != nil { // another goroutine may have computed it meanwhile
			add(v)
			v.isTarget = true
		}
	}
	want := func(v *Value) {
		if v != nil && v.recipe != nil && v.graph != e.graphs {
			add(v)
			v.isTarget, v.restorable = true, true // an interrupt leaves it pending, so it keeps its inputs
		}
	}
	want(req.wanted)
	for _, v := range req.part {
		want(v)
	}
	for i := 0; i < len(r.values); i++ {
		v := r.values[i]
		if v.claim != nil {
			return true, nil
		}
		for _, input := range v.inputs {
			if input.err != nil {
				return false, &ComputeError{v.origin, input.err}
			}
			add(input)
			input.readers++
		}
	}
	for _, list := range req.expendable {
		for _, v := range list {
			v.saves++ // which means nothing for one that is not in the graph
		}
	}
	r.sortValues()
	return false, nil
}

// sortValues puts the values in the order of their serial numbers. A goroutine's are nearly consecutive, so
// most can be put straight in their places, without comparing.
func (r *run) sortValues() {
	var newest uint64
	for _, v := range r.values {
		newest = max(newest, v.serial)
	}
	var recent [128]*Value
	older := r.values[:0]
	for _, v := range r.values {
		if age := newest - v.serial; age < uint64(len(recent)) {
			recent[age] = v
		} else {
			older = append(older, v)
		}
	}
	slices.SortFunc(older, func(a, b *Value) int { return cmp.Compare(a.serial, b.serial) })
	last := len(r.values) - 1
	for age := 0; last >= len(older); age++ {
		if recent[age] != nil {
			r.values[last] = recent[age]
			last--
		}
	}
}

// claim describes the gathered values to the planner, and keeps other goroutines from changing what the run needs.
func (r *run) claim() {
	if main := r.engine.main; main != nil {
		r.graph.FlopsPerByte = main.FlopsPerByte
	}
	edges := 0
	for i, v := range r.values {
		v.index, edges = int32(i), edges+len(v.inputs)
	}
	r.graph.Nodes = slices.Grow(r.graph.Nodes, len(r.values))[:len(r.values)]
	r.sources = slices.Grow(r.sources, len(r.values))[:len(r.values)]
	r.edges = slices.Grow(r.edges[:0], edges)
	for i := len(r.values) - 1; i >= 0; i-- {
		v, n := r.values[i], &r.graph.Nodes[i]
		role, first := v.role(), len(r.edges)
		restorable := v.restorable || v.saves > 0 || role == planner.Referenced
		for _, input := range v.inputs {
			input.restorable = input.restorable || restorable
			r.edges = append(r.edges, int(input.index))
		}
		// Field by field, since building a Node and copying it shows in a small solver's time.
		n.Recipe, n.Inputs, n.Type, n.Shape, n.Host, n.Role = v.recipe, r.edges[first:], v.dtype, v.shape, v.host, role
		n.Once, n.Restorable = v.once && v.recipe != nil, restorable && v.recipe == nil && role == planner.Internal
		r.sources[i] = source{v.storage, v.kind}
		v.storage.pin()
		if v.recipe != nil || role == planner.Internal {
			v.claim = r
		}
	}
}

func (r *run) unclaim() {
	for _, v := range r.values {
		if v.claim == r {
			v.claim = nil
		}
	}
}

// forget empties the run, which would otherwise keep its values reachable.
func (r *run) forget() {
	clear(r.values)
	clear(r.sources)
	clear(r.graph.Nodes)
	r.values, r.sources, r.graph.Nodes = r.values[:0], r.sources[:0], r.graph.Nodes[:0]
}
