package tensor

import (
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// checkedPositions gives an index into an axis of v as Int64 positions that are not negative.
func checkedPositions(name string, v *engine.Value, axis int, index *Tensor) *Tensor {
	checkSameDevice(name, v, index.value(name))
	if !index.is(name, dtype.Integer) {
		panic(misuse(name, "the index must be of an integer type, not %v", index.DType()))
	}
	length, at := v.Shape()[axis], index.To(Int64)
	if index.Size() == 0 {
		return at
	}
	for _, end := range rangeOf(index) {
		if length == 0 || end < -float64(length) || end >= float64(length) {
			panic(misuse(name, "index %.0f is outside axis %d of %s", end, axis, describe(v)))
		}
	}
	return Where(at.Less(0), at.Add(length), at)
}

// knownRanges has the least and the greatest element of recent indices, by their IDs. Tensors never
// change, so a loop that reuses an index waits for the device only once.
var knownRanges = struct {
	sync.Mutex
	byID map[uint64][]float64
}{byID: map[uint64][]float64{}}

const maxKnownRanges = 4096

func rangeOf(index *Tensor) []float64 {
	knownRanges.Lock()
	ends, known := knownRanges.byID[index.v.ID()]
	known = known && (len(ends) == 2 || engine.Rehearsing())
	knownRanges.Unlock()
	if known {
		return ends
	}
	extremes := Scope(func() *Tensor { return Stack(0, index.Min(), index.Max()).To(Float64) })
	if must(engine.Withhold("", &extremes.v)) {
		ends = []float64{0} // good only in an estimate, where a loop must not flush more often than a real one
	} else {
		ends = extremes.Float64s()
	}
	knownRanges.Lock()
	defer knownRanges.Unlock()
	if len(knownRanges.byID) == maxKnownRanges {
		clear(knownRanges.byID)
	}
	knownRanges.byID[index.v.ID()] = ends
	return ends
}
