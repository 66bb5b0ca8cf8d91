package estimate

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"

	"gokernel/internal/compute/cast"
	"gokernel/interp/internal/rt"
)

// This file takes the probes' samples, and passes them to a goroutine's running loops.

type runningLoop struct {
	*loop
	frame *rt.Frame
}

// loops lists the running loops. It first drops those of the frames that a panic has ended.
func (g *goroutine) loops(f *rt.Frame) []runningLoop {
	for len(g.running) > 0 && g.running[len(g.running)-1].frame.Depth() >= f.Depth() && g.running[len(g.running)-1].frame != f {
		g.dropLoop()
	}
	return g.running
}

func (g *goroutine) innermost(f *rt.Frame) *loop {
	loops := g.loops(f)
	return loops[len(loops)-1].loop
}

// enterLoop precedes a loop's first iteration.
func (g *goroutine) enterLoop(f *rt.Frame, header *probe) {
	g.running = append(g.loops(f), runningLoop{newLoop(g, header, f.Shown(header.at)), f})
}

// leaveLoop ends the innermost loop, at the end of an iteration or before it.
func (g *goroutine) leaveLoop(f *rt.Frame, atEnd bool) {
	g.innermost(f).leave(atEnd)
	g.dropLoop()
}

func (g *goroutine) dropLoop() {
	last := len(g.running) - 1
	ended := g.running[last].loop
	g.running = slices.Delete(g.running, last, last+1)
	g.noteRate(ended)
}

// watching reports whether any running loop takes samples.
func (g *goroutine) watching(f *rt.Frame) bool {
	return slices.ContainsFunc(g.loops(f), func(l runningLoop) bool { return len(l.levels) > 0 })
}

func (g *goroutine) observe(f *rt.Frame, p *probe, s sample) {
	for _, l := range g.loops(f) {
		l.observe(p, s)
	}
}

// difference samples a comparison of two numbers.
func difference(in []reflect.Value) sample {
	d := number(in[0]) - number(in[1])
	if math.IsNaN(d) || math.IsInf(d, 0) {
		return sample{}
	}
	return sample{value: d}
}

var digestSeed = maphash.MakeSeed()

// digest samples values of which it only matters whether they change.
func digest(values []reflect.Value) sample {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	for _, v := range values {
		hashInto(&h, v)
	}
	return sample{value: float64(h.Sum64() >> 24)}
}

// hashInto follows no references.
func hashInto(h *maphash.Hash, v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt(), v.CanUint(), v.CanFloat():
		maphash.WriteComparable(h, math.Float64bits(number(v)))
	case kind == reflect.String:
		h.WriteString(v.String())
	case kind == reflect.Interface:
		hashInto(h, v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			hashInto(h, v.Field(i))
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			hashInto(h, v.Index(i))
		}
	}
}

// A stretch is consecutive elements of a list that are all alike.
type stretch struct {
	list     uintptr
	from, to int
}

// element samples the reading of an element of a slice or an array. Only the first in each window is
// sampled, since finding the end of a stretch is slow.
func (g *goroutine) element(f *rt.Frame, p *probe, list reflect.Value, index int) (s sample, ok bool) {
	if !slices.ContainsFunc(g.loops(f), func(l runningLoop) bool { return l.wants(p) }) || list.Kind() == reflect.Pointer && list.IsNil() {
		return s, false
	}
	elements := reflect.Indirect(list)
	if index < 0 || index >= elements.Len() {
		return s, false
	}
	if elements.Index(index).CanFloat() { // all are alike, however the list grows
		return sample{value: float64(index - elements.Len())}, true
	}
	r := g.stretches[p]
	if r.list != list.Pointer() || index < r.from || index >= r.to {
		r = stretch{list.Pointer(), index, index + 1}
		for r.to < elements.Len() && alike(elements.Index(index), elements.Index(r.to)) {
			r.to++
		}
		if g.stretches == nil {
			g.stretches = map[*probe]stretch{}
		}
		g.stretches[p] = r
	}
	if r.to-r.from == 1 {
		return sample{value: float64(index), unlike: true}, true
	}
	return sample{value: float64(index - r.to)}, true
}

// alike reports whether two elements would lead to the same sizes. Floats are all alike, since they
// reach a size only through a comparison or a conversion, which has a probe of its own.
func alike(a, b reflect.Value) bool {
	switch {
	case a.Type() == rt.TensorType && !a.IsNil() && !b.IsNil():
		x, y := cast.Reflected(a), cast.Reflected(b)
		return x.Type() == y.Type() && x.OnHost() == y.OnHost() && slices.Equal(x.Shape(), y.Shape())
	case a.CanFloat(), a.CanComplex():
		return true
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			if !alike(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	}
	return a.Comparable() && b.Comparable() && a.Equal(b)
}
