package tensor

import (
	"math"

	"gokernel/internal/engine"
)

// Index selects along one axis in Slice. It is All, or comes from At or Span.
type Index struct {
	start, stop, step int
	single, whole     bool
}

// All selects a whole axis.
var All = Index{step: 1, whole: true}

// At selects one position and drops the axis.
func At(i int) Index { return Index{start: i, step: 1, single: true} }

// Span selects from start up to, but not including, stop. As in NumPy, ends beyond the axis are clipped.
func Span(start, stop int) Index { return Index{start: start, stop: stop, step: 1} }

// Step takes every k-th position of All or a Span. A negative k goes backwards, so All.Step(-1) flips the axis.
func (i Index) Step(k int) Index {
	if k == 0 || k == math.MinInt || i.single {
		panic(misuse("Step", "a step must not be zero, and applies to All or a Span"))
	}
	i.step = k
	return i
}

// Slice selects with one Index for each leading axis; further axes are kept whole.
// The result is a copy, so it does not keep t in memory.
func (t *Tensor) Slice(indices ...Index) *Tensor {
	v := t.value("Slice")
	if len(indices) > len(v.Shape()) {
		panic(misuse("Slice", "%d indices are too many for %s", len(indices), describe(v)))
	}
	var shape []int
	axes := make([]engine.Axis, len(v.Shape()))
	for axis, length := range v.Shape() {
		index := All
		if axis < len(indices) {
			index = indices[axis]
		}
		if index.single {
			if index.start < -length || index.start >= length {
				panic(misuse("Slice", "index %d is outside axis %d of %s", index.start, axis, describe(v)))
			}
			axes[axis] = engine.Axis{From: engine.Fixed, Start: (index.start + length) % length}
			continue
		}
		start, count := index.resolve(length)
		axes[axis] = engine.Axis{From: len(shape), Start: start, Step: index.step}
		shape = append(shape, count)
	}
	return wrap(engine.View(v, shape, axes))
}

// resolve gives the first position and the number of positions on an axis of the given length.
func (i Index) resolve(length int) (start, count int) {
	if i.step == 0 {
		panic(misuse("Slice", "an index must be All, or come from At or Span"))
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
	start, stop := clip(i.start), clip(i.stop)
	switch {
	case i.whole && i.step > 0:
		start, stop = lowest, highest
	case i.whole:
		start, stop = highest, lowest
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
