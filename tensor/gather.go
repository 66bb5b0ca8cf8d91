package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// IndexSelect picks positions along an axis, as NumPy's take does: the axes of the integer tensor
// index take that axis's place. A negative position counts from the end, and one outside the axis panics.
//
// Checking waits for the device, the first time that an index is used.
//
//gokernel:eager
func (t *Tensor) IndexSelect(axis int, index *Tensor) *Tensor {
	return Scope(func() *Tensor {
		return wrap(gathered(t.value("IndexSelect"), t.offsetsOfSlices("IndexSelect", axis, index)))
	})
}

// IndexAdd returns t with values added at the positions that IndexSelect would pick. A position may
// occur many times. The values are a Go number, or a tensor that broadcasts to the shape of what is picked.
//
//gokernel:eager
func (t *Tensor) IndexAdd(axis int, index *Tensor, values any) *Tensor {
	return Scope(func() *Tensor { return t.addAt("IndexAdd", t.offsetsOfSlices("IndexAdd", axis, index), values) })
}

// Gather picks one element for each of index's, as PyTorch's gather does. Along axis 1 of a matrix,
// result[i][j] is t[i][index[i][j]]. Positions are checked as in IndexSelect.
//
//gokernel:eager
func (t *Tensor) Gather(axis int, index *Tensor) *Tensor {
	return Scope(func() *Tensor { return wrap(gathered(t.value("Gather"), t.offsetsOfElements("Gather", axis, index))) })
}

// ScatterAdd returns t with values added at the elements that Gather would pick. An element may occur
// many times. The values are a Go number, or a tensor that broadcasts to the shape of index.
//
//gokernel:eager
func (t *Tensor) ScatterAdd(axis int, index *Tensor, values any) *Tensor {
	return Scope(func() *Tensor { return t.addAt("ScatterAdd", t.offsetsOfElements("ScatterAdd", axis, index), values) })
}

func (t *Tensor) addAt(name string, offsets *engine.Value, values any) *Tensor {
	if kindBeside(name, values, &t.v) == dtype.Float && t.v.Type().Kind() < dtype.Float {
		panic(misuse(name, "%s cannot hold sums of floats; convert it, or the values, with To first", describe(&t.v)))
	}
	sums := scattered(assigned(name, values, &t.v, offsets.Shape()), offsets, t.v.Shape())
	return wrap(sums).Add(t).To(t.DType())
}

func (t *Tensor) offsetsOfSlices(name string, axis int, index *Tensor) *engine.Value {
	v := t.value(name)
	axis = checkedAxis(name, v, axis)
	return sliceOffsets(v, axis, checkedPositions(name, v, axis, index))
}

// sliceOffsets locates the slices of v at some Int64 positions along an axis.
func sliceOffsets(v *engine.Value, axis int, at *Tensor) *engine.Value {
	shape := v.Shape()
	outer, inner := engine.Elements(shape[:axis]), engine.Elements(shape[axis+1:])
	if outer == 1 && inner == 1 {
		return reshaped(&at.v, withLengths(shape, axis, at.v.Shape()...))
	}
	offsets := positions(v.OnHost(), outer, 1, 1).Mul(shape[axis]).Add(at.Reshape(at.Size(), 1)).Mul(inner).Add(positions(v.OnHost(), inner))
	return reshaped(&offsets.v, withLengths(shape, axis, at.v.Shape()...))
}

func (t *Tensor) offsetsOfElements(name string, axis int, index *Tensor) *engine.Value {
	v, shape := t.value(name), index.value(name).Shape()
	axis = checkedAxis(name, v, axis)
	fits := len(shape) == len(v.Shape())
	for i := 0; fits && i < len(shape); i++ {
		fits = i == axis || shape[i] <= v.Shape()[i]
	}
	if !fits {
		panic(misuse(name, "the index %s must have the axes of %s, and be no longer on any but axis %d", describe(&index.v), describe(v), axis))
	}
	offsets := checkedPositions(name, v, axis, index).Mul(engine.Elements(v.Shape()[axis+1:]))
	for i, length := range shape {
		if i != axis && length > 1 {
			along := positions(v.OnHost(), slices.Concat([]int{length}, column(shape[i+1:], 0))...)
			offsets = offsets.Add(along.Mul(engine.Elements(v.Shape()[i+1:])))
		}
	}
	return &offsets.v
}
