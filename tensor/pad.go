package tensor

import (
	"slices"

	"gokernel/internal/engine"
)

// PadMode says what padding is filled with.
type PadMode uint8

// The modes, shown padding 1 2 3 by two on the left.
const (
	PadZero      PadMode = iota // 0 0 1 2 3
	PadCircular                 // 2 3 1 2 3
	PadReflect                  // 3 2 1 2 3
	PadReplicate                // 1 1 1 2 3
)

var padEdges = map[PadMode]engine.Edge{
	PadZero: engine.Zero, PadCircular: engine.Wrap, PadReflect: engine.Reflect, PadReplicate: engine.Clamp,
}

// PadAxis adds elements before and after one axis: zeros, unless a mode is given.
func (t *Tensor) PadAxis(axis, before, after int, mode ...PadMode) *Tensor {
	v := t.value("PadAxis")
	axis = checkedAxis("PadAxis", v, axis)
	edge, known := padEdges[slices.Concat(mode, []PadMode{PadZero})[0]]
	switch length := v.Shape()[axis]; {
	case !known || len(mode) > 1:
		panic(misuse("PadAxis", "the mode must be one of PadZero, PadCircular, PadReflect and PadReplicate"))
	case min(before, after) < 0 || max(before, after) > maxElements:
		panic(misuse("PadAxis", "cannot pad by %d and %d", before, after))
	case edge != engine.Zero && length == 0, edge == engine.Reflect && max(before, after) >= length:
		panic(misuse("PadAxis", "axis %d of %s is too short to pad by %d and %d in this mode", axis, describe(v), before, after))
	}
	shape, axes := slices.Clone(v.Shape()), unchangedAxes(v)
	shape[axis] += before + after
	axes[axis].Start, axes[axis].Edge = -before, edge
	return padded(v, checkedShape("PadAxis", shape), axes)
}

// PadTo pads the last axes with zeros to the given lengths, so that the centre, at n/2, stays the
// centre. IFFTShift then brings it to position 0, whatever the lengths.
func (t *Tensor) PadTo(lengths ...int) *Tensor {
	v := t.value("PadTo")
	shape, axes := resizedEnd("PadTo", v, lengths), unchangedAxes(v)
	for i, length := range v.Shape() {
		if shape[i] < length {
			panic(misuse("PadTo", "%s is larger than %v; CropTo makes it smaller", describe(v), lengths))
		}
		if shape[i] > length {
			axes[i].Start, axes[i].Edge = length/2-shape[i]/2, engine.Zero
		}
	}
	return padded(v, shape, axes)
}

// CropTo keeps the middle of the last axes, with the given lengths. It undoes PadTo.
func (t *Tensor) CropTo(lengths ...int) *Tensor {
	v := t.value("CropTo")
	shape, axes := resizedEnd("CropTo", v, lengths), unchangedAxes(v)
	for i, length := range v.Shape() {
		if shape[i] > length {
			panic(misuse("CropTo", "%s is smaller than %v; PadTo makes it larger", describe(v), lengths))
		}
		axes[i].Start = length/2 - shape[i]/2
	}
	return wrap(engine.View(v, shape, axes))
}

// resizedEnd is v's shape with other lengths at its end.
func resizedEnd(op string, v *engine.Value, lengths []int) []int {
	kept := len(v.Shape()) - len(lengths)
	if kept < 0 {
		panic(misuse(op, "%s has fewer axes than %v", describe(v), lengths))
	}
	return checkedShape(op, slices.Concat(v.Shape()[:kept], lengths))
}

func padded(v *engine.Value, shape []int, axes []engine.Axis) *Tensor {
	if v.Len() == 0 {
		return wrap(integer(0).spread(v.OnHost(), v.Type(), shape))
	}
	return wrap(engine.View(v, shape, axes))
}
