package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// Nonzero returns the Int64 positions of the elements that are not zero, in row-major order. There is a row
// for each, and a column for each axis, as with PyTorch's nonzero and NumPy's argwhere.
//
// It waits for the device. An estimate takes it that no element is zero.
//
//gokernel:eager
func (t *Tensor) Nonzero() *Tensor {
	const name = "Nonzero"
	v := t.value(name)
	return Scope(func() *Tensor {
		offsets := offsetsOfTrue(name, t.truth(name))
		if len(v.Shape()) == 0 || offsets.Size() == 0 {
			return wrap(integer(0).spread(v.OnHost(), dtype.Int64, []int{offsets.Size(), len(v.Shape())}))
		}
		columns := make([]*Tensor, len(v.Shape()))
		for axis := len(columns) - 1; axis > 0; axis-- {
			columns[axis], offsets = offsets.Mod(v.Shape()[axis]), offsets.FloorDiv(v.Shape()[axis])
		}
		columns[0] = offsets
		return Stack(1, columns...)
	})
}

// MaskedSelect returns a vector of the elements where mask is not zero, in row-major order. The two broadcast.
//
// It waits for the device. An estimate takes it that all are selected.
//
//gokernel:eager
func (t *Tensor) MaskedSelect(mask *Tensor) *Tensor {
	const name = "MaskedSelect"
	_, shape, _ := combine(name, []any{t, mask})
	return Scope(func() *Tensor {
		offsets := offsetsOfTrue(name, wrap(broadcast(&mask.truth(name).v, shape)))
		return wrap(gathered(broadcast(&t.v, shape), &offsets.v))
	})
}

// offsetsOfTrue is the start of a stable sort of the mask, which takes one pass.
func offsetsOfTrue(name string, mask *Tensor) *Tensor {
	checkSortable(name, &mask.v, mask.Size())
	if err := engine.Compute(&mask.v); err != nil { // once, or the count and the sort might round differently
		panic(err)
	}
	engine.NoteMask()
	// Integers read as 0 in an estimate, so counting what is left out gives it the upper bound.
	var omitted int
	Scope(func() *Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		defer pool.Showing()()
		omitted = Scope(func() *Tensor { return mask.Not().Sum() }).Ints()[0]
		return nil
	})
	spec := device.Sort{Type: dtype.Bool, Rows: 1, Length: mask.Size(), Descending: true, Positions: true, Dropped: omitted}
	return wrap(engine.Call(spec, []int{mask.Size() - omitted}, &mask.Flatten().v))
}
