package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
)

// PadMode says what padding is filled with.
type PadMode uint8

// The modes, shown padding 1 2 3 by two on the left.
const (
	PadZero      PadMode = iota // 0 0 1 2 3
	PadCircular                 // 2 3 1 2 3
	PadReflect                  // 3 2 1 2 3
	PadReplicate                // 1 1 1 2 3
	PadSymmetric                // 2 1 1 2 3
)

var padEdges = map[PadMode]planner.Edge{
	PadZero: planner.Zero, PadCircular: planner.Wrap, PadReflect: planner.Reflect, PadReplicate: planner.Clamp,
	PadSymmetric: planner.Reflect,
}

// PadAxis adds elements before and after one axis: zeros, unless a mode is given.
func (t *Tensor) PadAxis(axis, before, after int, mode ...PadMode) *Tensor {
	v := t.value("PadAxis")
	return wrap(padded("PadAxis", v, optional("PadAxis", "mode", mode, PadZero), checkedAxis("PadAxis", v, axis), []int{before, after}))
}

// Pad adds elements around the last axes. The widths are a pair, before and after, for each of those
// axes in order, or one number for both ends of every axis. Pad(PadReflect, 1, 1, 2, 2) adds two rows and four columns.
func (t *Tensor) Pad(mode PadMode, widths ...int) *Tensor { return t.pad("Pad", mode, widths) }

// PadConstant is Pad with a Go number, or a tensor that broadcasts to the result, for the new elements.
func (t *Tensor) PadConstant(value any, widths ...int) *Tensor {
	const name = "PadConstant"
	inner := t.pad(name, PadZero, widths)
	return Where(t.filledLike(name, Bool, true).pad(name, PadZero, widths), inner, wrap(assigned(name, value, &inner.v, inner.v.Shape())))
}

func (t *Tensor) pad(name string, mode PadMode, widths []int) *Tensor {
	v := t.value(name)
	rank := len(v.Shape())
	if len(widths) == 1 {
		widths = slices.Repeat(widths, 2*rank)
	}
	if len(widths)%2 != 0 || len(widths) > 2*rank {
		panic(misuse(name, "the widths %v are not one number, or pairs for the last axes of %s", widths, describe(v)))
	}
	return wrap(padded(name, v, mode, rank-len(widths)/2, widths))
}

// padded pads the axes from first on, with a pair of widths for each.
func padded(name string, v *engine.Value, mode PadMode, first int, widths []int) *engine.Value {
	edge, known := padEdges[mode]
	if !known {
		panic(misuse(name, "the mode must be one of PadZero, PadCircular, PadReflect, PadReplicate and PadSymmetric"))
	}
	shape, axes := slices.Clone(v.Shape()), unchangedAxes(v)
	var mirrors []int // the pairs that one view cannot pad by
	for i := range len(widths) / 2 {
		axis, before, after := first+i, widths[2*i], widths[2*i+1]
		switch length := shape[axis]; {
		case min(before, after) < 0 || max(before, after) > maxElements:
			panic(misuse(name, "cannot pad by %d and %d", before, after))
		case before+after == 0:
			continue
		case edge != planner.Zero && length == 0:
			panic(misuse(name, "axis %d of %s is too short to pad by %d and %d in this mode", axis, describe(v), before, after))
		case mode == PadSymmetric, mode == PadReflect && max(before, after) >= length:
			mirrors = append(mirrors, i)
			continue
		}
		shape[axis] += before + after
		axes[axis].Start, axes[axis].Edge = -before, edge
	}
	v = viewed(v, checkedShape(name, shape), axes)
	for _, i := range mirrors {
		v = mirrorPadded(name, v, mode, first+i, widths[2*i], widths[2*i+1])
	}
	return v
}

// mirrorPadded joins an axis to its mirror image, which makes one period of the result, and goes round that.
func mirrorPadded(name string, v *engine.Value, mode PadMode, axis, before, after int) *engine.Value {
	length := v.Shape()[axis]
	checkShape(name, withLengths(v.Shape(), axis, before+length+after))
	period := v
	switch {
	case mode == PadSymmetric:
		period = joined([]*engine.Value{v, &wrap(v).Flip(axis).v}, axis)
	case length > 2:
		period = viewedAlong(v, axis, 2*length-2, planner.Axis{Step: 1, Edge: planner.Reflect})
	}
	return viewedAlong(period, axis, before+length+after, planner.Axis{Start: -before, Step: 1, Edge: planner.Wrap})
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
			axes[i].Start, axes[i].Edge = length/2-shape[i]/2, planner.Zero
		}
	}
	return wrap(viewed(v, shape, axes))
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
	return wrap(viewed(v, shape, axes))
}

// resizedEnd is v's shape with other lengths at its end.
func resizedEnd(op string, v *engine.Value, lengths []int) []int {
	kept := len(v.Shape()) - len(lengths)
	if kept < 0 {
		panic(misuse(op, "%s has fewer axes than %v", describe(v), lengths))
	}
	return checkedShape(op, slices.Concat(v.Shape()[:kept], lengths))
}
