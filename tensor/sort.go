package tensor

import (
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// Sort returns a real tensor's elements in ascending order along an axis, with NaNs last.
// It is stable: equal elements, such as −0 and 0, keep their order.
func (t *Tensor) Sort(axis int) *Tensor { return t.sorted("Sort", axis, sorting{}) }

// ArgSort returns the Int64 positions that Sort takes its elements from, for Gather.
func (t *Tensor) ArgSort(axis int) *Tensor {
	return t.sorted("ArgSort", axis, sorting{positions: true})
}

func (t *Tensor) sorted(name string, axis int, how sorting) *Tensor {
	v := t.value(name)
	checkSortable(name, v, v.Shape()[checkedAxis(name, v, axis)])
	return Scope(func() *Tensor { return wrap(how.of(&t.Transpose(axis, -1).v)).Transpose(axis, -1) })
}

func checkSortable(name string, v *engine.Value, length int) {
	if v.Type().Kind() == dtype.Complex {
		panic(misuse(name, "not defined on %v; take Real() or Abs() first", v.Type()))
	}
	if length > device.MaxSortLength {
		panic(misuse(name, "it takes at most %d elements at a time, and %s has %d; work on slices of it", device.MaxSortLength, describe(v), length))
	}
}

// TopK returns the k largest elements of a real tensor along an axis, in descending order, and their
// Int64 positions. NaN counts as the largest, and of equal elements the earlier comes first.
func (t *Tensor) TopK(k, axis int) (values, indices *Tensor) {
	const name = "TopK"
	v := t.value(name)
	if k < 0 || k > v.Shape()[checkedAxis(name, v, axis)] {
		panic(misuse(name, "cannot take %d elements along axis %d of %s", k, axis, describe(v)))
	}
	indices = Scope(func() *Tensor {
		return t.sorted(name, axis, sorting{descending: true, positions: true}).SliceAxis(axis, Span(0, k))
	})
	values = Scope(func() *Tensor { return wrap(gathered(v, offsetsAlong(v, checkedAxis(name, v, axis), &indices.v))) })
	return values, indices
}

// Median returns the middle element over the given axes, or all of them, or the mean of the middle
// two, as NumPy does. Any NaN gives NaN, and so do no elements. Integers give Float32.
func (t *Tensor) Median(axes ...int) *Tensor { return t.quantile("Median", 0.5, axes) }

// Quantile is Median for any fraction q from 0 to 1. It interpolates linearly between elements.
func (t *Tensor) Quantile(q float64, axes ...int) *Tensor { return t.quantile("Quantile", q, axes) }

func (t *Tensor) quantile(name string, q float64, axes []int) *Tensor {
	v := t.value(name)
	if !(q >= 0 && q <= 1) {
		panic(misuse(name, "q must be from 0 to 1, not %v", q))
	}
	d := DType(v.Type().Inexact())
	return Scope(func() *Tensor {
		r := t.over(name, axes, false)
		checkSortable(name, v, r.run)
		if r.run == 0 {
			return wrap(fillValue(name, math.NaN()).spread(v.OnHost(), v.Type().Inexact(), r.shape))
		}
		sorted := wrap(sorting{}.of(reshaped(r.input, slices.Concat(r.shape, []int{r.run}))))
		at := func(i int) *Tensor { return sorted.SliceAxis(-1, At(i)).To(Float64) }
		below, fraction := math.Modf(q * float64(r.run-1))
		result := at(int(below))
		if fraction > 0 {
			result = between(result, at(int(below)+1), fraction)
		}
		if t.is(name, dtype.Float) {
			last := at(-1)
			result = Where(last.IsNaN(), last, result)
		}
		return result.To(d)
	})
}

// between is exact where a equals b. Where that way overflows, or meets an infinity, it weighs the two.
func between(a, b *Tensor, fraction float64) *Tensor {
	var plain *Tensor
	if fraction == 0.5 {
		plain = a.Add(b).Mul(0.5)
	} else {
		plain = a.Add(b.Sub(a).Mul(fraction))
	}
	return Where(plain.IsFinite(), plain, a.Mul(1-fraction).Add(b.Mul(fraction)))
}
