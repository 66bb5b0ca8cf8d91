package rt

import (
	"math"
	"reflect"
	"runtime"
	"slices"

	"gokernel/interp/internal/stride"
)

// This file has what the probes of a function's twin call. See package stride.

// A watch is a goroutine's running loops in a rehearsal.
type watch struct {
	loops []watched // outermost first
	// choice is the last one, if it depended on tensor values.
	choice *Choice
	runs   map[*stride.Probe]run
}

type watched struct {
	*stride.Loop
	frame *Frame
}

// loops leaves out those of the frames that a panic has ended.
func (f *Frame) loops() []watched {
	w := &f.goroutine.watch
	for len(w.loops) > 0 && w.loops[len(w.loops)-1].frame.depth >= f.depth && w.loops[len(w.loops)-1].frame != f {
		w.loops = slices.Delete(w.loops, len(w.loops)-1, len(w.loops))
	}
	return w.loops
}

// Loop is the innermost running loop.
func (f *Frame) Loop() *stride.Loop {
	loops := f.loops()
	return loops[len(loops)-1].Loop
}

// EnterLoop precedes a loop's first iteration.
func (f *Frame) EnterLoop(header *stride.Probe) {
	g := f.goroutine
	g.watch.loops = append(f.loops(), watched{g.rehearsal.loops.Enter(header, f.shownAt(header.At)), f})
}

// LeaveLoop ends the innermost loop, at the end of an iteration or before it.
func (f *Frame) LeaveLoop(atEnd bool) {
	f.Loop().Leave(atEnd)
	w := &f.goroutine.watch
	w.loops = slices.Delete(w.loops, len(w.loops)-1, len(w.loops))
}

// Lap is the innermost loop's back edge.
func (f *Frame) Lap() {
	if f.Loop().Lap() {
		runtime.Goexit()
	}
}

// Observe tells all running loops of a sample.
func (f *Frame) Observe(p *stride.Probe, s stride.Sample) {
	for _, l := range f.loops() {
		l.Observe(p, s)
	}
}

// Count tells all running loops of a number in memory that is being added to.
func (f *Frame) Count(p *stride.Probe, place reflect.Value) {
	for _, l := range f.loops() {
		l.Count(p, place)
	}
}

// Compare precedes a comparison of two numbers.
func (f *Frame) Compare(p *stride.Probe, x, y float64) {
	difference := x - y
	if math.IsNaN(difference) || math.IsInf(difference, 0) {
		difference = 0
	}
	f.Observe(p, stride.Sample{Value: difference})
}

// A run is elements of a list that are all alike.
type run struct {
	list     uintptr
	from, to int
}

// Element precedes the reading of an element of a slice or an array.
func (f *Frame) Element(p *stride.Probe, list reflect.Value, index int) {
	if !slices.ContainsFunc(f.loops(), func(l watched) bool { return l.Wants(p) }) || list.Kind() == reflect.Pointer && list.IsNil() {
		return
	}
	elements, w := reflect.Indirect(list), &f.goroutine.watch
	if index < 0 || index >= elements.Len() {
		return
	}
	if element := elements.Index(index); element.CanFloat() { // all are alike, however the list grows
		f.Observe(p, stride.Sample{Value: float64(index - elements.Len())})
		return
	}
	r := w.runs[p]
	if r.list != list.Pointer() || index < r.from || index >= r.to {
		for r = (run{list.Pointer(), index, index + 1}); r.to < elements.Len() && alike(elements.Index(index), elements.Index(r.to)); {
			r.to++
		}
		if w.runs == nil {
			w.runs = map[*stride.Probe]run{}
		}
		w.runs[p] = r
	}
	if r.to-r.from == 1 {
		f.Observe(p, stride.Sample{Value: float64(index), Unlike: true})
	} else {
		f.Observe(p, stride.Sample{Value: float64(index - r.to)})
	}
}

// alike reports whether two elements would lead to the same sizes. A float can only do that through a comparison.
func alike(a, b reflect.Value) bool {
	switch {
	case a.Type() == TensorType && !a.IsNil() && !b.IsNil():
		both := tensorsIn(a, b)
		return both[0].Type() == both[1].Type() && both[0].OnHost() == both[1].OnHost() && slices.Equal(both[0].Shape(), both[1].Shape())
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
