package tensor

import (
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

// rangeOf waits for the device only the first time, so a loop that reuses an index does not.
func rangeOf(index *Tensor) [2]float64 {
	return index.v.Bounds(func() (ends [2]float64) {
		Scope(func() *Tensor {
			pool, _ := engine.OpenPool(nil) // the Scope's
			defer pool.Showing()()
			ends = [2]float64(Scope(func() *Tensor { return Stack(0, index.Min(), index.Max()).To(Float64) }).Float64s())
			return nil
		})
		return ends
	})
}
