package tensor

import (
	"gokernel/internal/compute/engine"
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

// A sort gives a position for every element, chosen or not. So a large mask is sorted in parts, unless
// it chooses so many that joining the parts would take more memory than that.
const mostMaskParts, leastMaskPart, densestInParts = 8, 1 << 20, 1.0 / 3

// offsetsOfTrue is the start of a stable sort of the mask, which takes one pass.
func offsetsOfTrue(name string, mask *Tensor) *Tensor {
	size := mask.Size()
	checkSortable(name, &mask.v, size)
	if err := engine.Compute(&mask.v); err != nil { // once, or the count and the sort might round differently
		panic(err)
	}
	mask = mask.Flatten()
	sortedStart := func(part *Tensor, count int) *Tensor {
		return wrap(narrowed(sorting{descending: true, positions: true}.of(&part.v), 0, 0, count))
	}
	parts := make([]*Tensor, min(max(size/leastMaskPart, 1), mostMaskParts))
	length := (size + len(parts) - 1) / len(parts)
	counts, total := countsOfTrue(mask, len(parts), length)
	if len(parts) == 1 || float64(total) > densestInParts*float64(size) {
		return sortedStart(mask, total)
	}
	for i, count := range counts {
		start := i * length
		parts[i] = Scope(func() *Tensor { return sortedStart(mask.Slice(Span(start, min(start+length, size))), count).Add(start) })
		engine.ComputeOnce(&parts[i].v) // or each part's whole sort would be kept until they are joined
	}
	return Cat(0, parts...)
}

// countsOfTrue is for parts of one length, of which the last may be cut short.
func countsOfTrue(mask *Tensor, parts, length int) (counts []int, total int) {
	// Integers read as 0 in an estimate, so counting what is left out gives it the upper bound.
	var omitted []int
	Scope(func() *Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		defer pool.Showing()()
		omitted = Scope(func() *Tensor {
			return mask.Not().PadAxis(0, 0, parts*length-mask.Size()).Reshape(parts, length).Sum(1)
		}).Ints()
		return nil
	})
	for i := range parts {
		counts = append(counts, min(length, mask.Size()-i*length)-omitted[i])
		total += counts[i]
	}
	return counts, total
}
