package engine

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
)

// A graph is the pending values that a flush computes or passes through, and the computed ones that they read.
type graph struct {
	values []*Value // in the order in which they were made, so inputs first
	// key is equal for graphs that differ only in their data and their constants.
	key []byte
}

// place is what a value is within a graph. It is kept in the value, which spares each flush a map.
type place struct {
	graph    uint64
	index    int
	readers  int // counting each operand
	saves    int // its uses that end if the flush succeeds
	isTarget bool
}

// A role says what must be left of a value after a flush.
type role uint8

const (
	internal   role = iota // nothing: only the graph refers to it
	referenced             // the value, pending or computed
	target                 // the value, computed
)

func (v *Value) role() role {
	switch {
	case v.isTarget:
		return target
	case v.holds > 0 || v.uses > v.readers+v.saves:
		return referenced
	}
	return internal
}

var (
	lastGraph uint64
	// spareGraph is an empty one with room, which the last flush left for the next.
	spareGraph *graph
)

func (g *graph) recycle() {
	clear(g.values) // or they would stay reachable
	g.values, g.key = g.values[:0], g.key[:0]
	spareGraph = g
}

func gather(targets, expendable []*Value) (g *graph, failure *ComputeError) {
	lastGraph++
	if g, spareGraph = spareGraph, nil; g == nil {
		g = &graph{}
	}
	add := func(v *Value) {
		if v.graph != lastGraph {
			v.place = place{graph: lastGraph}
			g.values = append(g.values, v)
		}
	}
	for _, v := range targets {
		add(v)
		v.isTarget = true
	}
	for i := 0; i < len(g.values); i++ {
		for _, input := range g.values[i].inputs {
			if input.err != nil {
				return nil, &ComputeError{g.values[i].origin, input.err}
			}
			add(input)
			input.readers++
		}
	}
	for _, v := range expendable {
		v.saves++ // which means nothing for one that is not in the graph
	}
	slices.SortFunc(g.values, func(a, b *Value) int { return cmp.Compare(a.serial, b.serial) })
	for i, v := range g.values {
		v.index = i
		g.describe(v)
	}
	return g, nil
}

func (g *graph) describe(v *Value) {
	g.put(int(v.role()), int(v.dtype), int(v.device().memory), len(v.shape), len(v.inputs))
	g.put(v.shape...)
	for _, input := range v.inputs {
		g.put(input.index)
	}
	switch r := v.recipe.(type) {
	case nil:
		g.put('-')
	case constant:
		g.put('c')
	case positions:
		g.put('p')
	case convert:
		g.put('t')
	case reshape, duplicate, alias:
		g.put('s')
	case gathered:
		g.put('g')
	case scatter:
		g.put('x')
	case apply:
		g.put('a', len(r.op.Name))
		if g.key = append(g.key, r.op.Name...); v.once {
			g.put('!')
		}
	case Reduction:
		g.put('r', int(r.In), len(r.Op.Name))
		g.key = append(append(g.key, r.Op.Name...), r.Initial[:]...)
	case view:
		g.put('v')
		for _, axis := range r.axes {
			g.put(axis.From, axis.Start, axis.Step, int(axis.Edge))
		}
	case fourier:
		g.put('f', int(r.Transform), len(r.Lengths))
	case product:
		g.put('m', r.Batch, r.M, r.K, r.N)
		g.key = strconv.AppendBool(strconv.AppendBool(g.key, r.TransposeA), r.TransposeB)
	case scan:
		g.put('+', r.Length, r.Inner)
	case paste:
		r.describe(g)
	case convolution:
		r.describe(g)
	default:
		panic("engine: a recipe has no key")
	}
}

func (g *graph) put(numbers ...int) {
	key := g.key // a local stays in registers
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	g.key = key
}
