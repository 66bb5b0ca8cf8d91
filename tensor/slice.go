package tensor

import (
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/dtype"
)

// Index selects along one axis in Slice. It is All or Ellipsis, or comes from At, Span or From.
type Index struct {
	start, stop, step int
	single, ellipsis  bool
	noStart, noStop   bool
}

var (
	// All selects a whole axis.
	All = Index{step: 1, noStart: true, noStop: true}
	// Ellipsis stands for as many All as make the indices after it apply to the last axes.
	Ellipsis = Index{ellipsis: true}
)

// At selects one position and drops the axis.
//
//gokernel:lazy
func At(i int) Index { return Index{start: i, step: 1, single: true} }

// Span selects from start up to, but not including, stop. As in NumPy, ends beyond the axis are clipped.
//
//gokernel:lazy
func Span(start, stop int) Index { return Index{start: start, stop: stop, step: 1} }

// From selects from start to the end of the axis, or to its beginning with a negative Step.
//
//gokernel:lazy
func From(start int) Index { return Index{start: start, step: 1, noStop: true} }

// Step takes every k-th position of All, a Span or a From. A negative k goes backwards, so All.Step(-1) flips the axis.
func (i Index) Step(k int) Index {
	if k == 0 || k == math.MinInt || i.single || i.ellipsis {
		panic(misuse("Step", "a step must not be zero, and applies to All, a Span or a From"))
	}
	i.step = k
	return i
}

// Slice selects with one Index for each leading axis; further axes are kept whole.
// The result is a copy, so it does not keep t in memory.
func (t *Tensor) Slice(indices ...Index) *Tensor {
	v := t.value("Slice")
	return wrap(selection("Slice", v, indices).Redo([]*engine.Value{v}))
}

// SliceAxis is Slice along one axis, which may count from the end. The others are kept whole.
func (t *Tensor) SliceAxis(axis int, index Index) *Tensor {
	const name = "SliceAxis"
	v := t.value(name)
	return wrap(selection(name, v, onAxis(name, v, axis, index)).Redo([]*engine.Value{v}))
}

func onAxis(name string, v *engine.Value, axis int, index Index) []Index {
	return append(slices.Repeat([]Index{All}, checkedAxis(name, v, axis)), index)
}

// selection is the view that some indices select.
func selection(name string, v *engine.Value, indices []Index) view {
	return selectionIn(name, v.Type(), v.Shape(), indices)
}

func selectionIn(name string, d dtype.DType, from []int, indices []Index) view {
	if at := slices.Index(indices, Ellipsis); at >= 0 {
		whole := slices.Repeat([]Index{All}, max(len(from)-len(indices)+1, 0))
		indices = slices.Concat(indices[:at], whole, indices[at+1:])
	}
	if len(indices) > len(from) {
		panic(misuse(name, "%d indices are too many for %v%v", len(indices), d, from))
	}
	var shape []int
	axes := make([]planner.Axis, len(from))
	for axis, length := range from {
		index := All
		if axis < len(indices) {
			index = indices[axis]
		}
		if index.single {
			if index.start < -length || index.start >= length {
				panic(misuse(name, "index %d is outside axis %d of %v%v", index.start, axis, d, from))
			}
			axes[axis] = planner.Axis{From: planner.Fixed, Start: (index.start + length) % length}
			continue
		}
		start, count := index.resolve(name, length)
		axes[axis] = planner.Axis{From: len(shape), Start: start, Step: index.step}
		shape = append(shape, count)
	}
	return view{from: from, to: shape, axes: axes}
}

// resolve gives the first position and the number of positions on an axis of the given length.
func (i Index) resolve(name string, length int) (start, count int) {
	if i.step == 0 {
		panic(misuse(name, "an index must be All, come from At, Span or From, or be the one Ellipsis"))
	}
	lowest, highest := 0, length
	if i.step < 0 {
		lowest, highest = -1, length-1
	}
	clip := func(position int) int {
		if position < 0 {
			position += length
		}
		return min(max(position, lowest), highest)
	}
	start, stop := lowest, highest
	if i.step < 0 {
		start, stop = highest, lowest
	}
	if !i.noStart {
		start = clip(i.start)
	}
	if !i.noStop {
		stop = clip(i.stop)
	}
	distance, stride := stop-start, i.step
	if stride < 0 {
		distance, stride = -distance, -stride
	}
	if distance <= 0 {
		return 0, 0
	}
	return start, (distance-1)/stride + 1
}
