package tensor

import (
	"slices"

	"gokernel/internal/dtype"
)

// Einsum sums products of its operands' elements, in NumPy's notation: "ij,jk->ik" is a matrix product, and
// "cyx,cyx->yx" a sum over coils. It takes "...", a letter twice for a diagonal, and no "->" for the
// letters that occur once, in alphabetical order. Axes of length 1 broadcast, and integers give Int64.
//
// More than two operands are multiplied from left to right, so their order decides the cost.
func Einsum(subscripts string, operands ...*Tensor) *Tensor {
	inputs, output := parseSubscripts(subscripts, operands)
	lengths, d := labelLengths(inputs, operands), dtype.Int64
	for _, t := range operands {
		checkSameDevice("Einsum", &operands[0].v, &t.v)
		d = dtype.Promote(d, t.v.Type())
	}
	shape := checkedShape("Einsum", lengths.of(output))
	return Scope(func() *Tensor {
		result := labelled(operands[0].To(DType(d)), inputs[0])
		for i := 1; i < len(operands); i++ {
			result = lengths.contract(result, labelled(operands[i].To(DType(d)), inputs[i]), slices.Concat(output, slices.Concat(inputs[i+1:]...)))
		}
		return result.summedTo(output).arranged(output).Reshape(shape...)
	})
}

type axisLengths map[label]int

func labelLengths(inputs [][]label, operands []*Tensor) axisLengths {
	lengths := axisLengths{}
	for i, labels := range inputs {
		shape := operands[i].v.Shape()
		for axis, l := range labels {
			if shape[axis] != shape[slices.Index(labels, l)] {
				panic(misuse("Einsum", "the axes %v of %s have different lengths", l, describe(&operands[i].v)))
			}
			if known, met := lengths[l]; !met || known == 1 {
				lengths[l] = shape[axis]
			} else if shape[axis] != known && shape[axis] != 1 {
				panic(misuse("Einsum", "axis %v has length %d in %s, and %d in an earlier operand", l, shape[axis], describe(&operands[i].v), known))
			}
		}
	}
	return lengths
}

func (a axisLengths) of(labels []label) (shape []int) {
	for _, l := range labels {
		shape = append(shape, a[l])
	}
	return shape
}

func (a axisLengths) size(labels []label) int {
	size := 1
	for _, l := range labels {
		size *= a[l]
	}
	return size
}

// A term is a tensor whose axes have different labels. It is constant along those that it lacks.
type term struct {
	t      *Tensor
	labels []label
}

// labelled drops the axes of length 1, and takes the diagonal where a label repeats.
func labelled(t *Tensor, labels []label) term {
	labels = slices.Clone(labels)
	for axis := len(labels) - 1; axis >= 0; axis-- {
		length, first := t.v.Shape()[axis], slices.Index(labels, labels[axis])
		if length == 1 {
			t, labels = t.Squeeze(axis), slices.Delete(labels, axis, axis+1)
		} else if first < axis {
			t = t.Transpose(first+1, axis).Flatten(first, first+1).SliceAxis(first, All.Step(length+1))
			labels[axis] = labels[first+1]
			labels = slices.Delete(labels, first+1, first+2)
		}
	}
	return term{t, labels}
}

// summedTo sums over the labels that are not needed.
func (x term) summedTo(needed []label) term {
	kept, summed := divided(x.labels, needed)
	if len(summed) == 0 {
		return x
	}
	return term{x.t.Sum(x.axes(summed)...), kept}
}

func (x term) axes(labels []label) (axes []int) {
	for _, l := range labels {
		axes = append(axes, slices.Index(x.labels, l))
	}
	return axes
}

// arranged has an axis for each of some labels, which include all of x's. Those that x lacks have length 1.
func (x term) arranged(labels []label) *Tensor {
	own, _ := divided(labels, x.labels)
	shape := slices.Repeat([]int{1}, len(labels))
	for axis, l := range x.labels {
		shape[slices.Index(labels, l)] = x.t.v.Shape()[axis]
	}
	return wrap(reshaped(permuted(&x.t.v, x.axes(own)), shape))
}

// smallProduct is the most elements of a matrix product for which a fused sum, which copies neither side, beats the library.
const smallProduct = 16

// contract multiplies two terms, and sums over the labels that are not needed.
func (a axisLengths) contract(x, y term, needed []label) term {
	x = x.summedTo(slices.Concat(needed, y.labels))
	y = y.summedTo(slices.Concat(needed, x.labels))
	shared, rows := divided(x.labels, y.labels)
	_, columns := divided(y.labels, x.labels)
	batch, inner := divided(shared, needed)
	labels := slices.Concat(batch, rows, columns)
	checkShape("Einsum", a.of(labels))
	count, m, k, n := a.size(batch), a.size(rows), a.size(inner), a.size(columns)
	if k == 1 || m*n <= smallProduct || x.t.v.Type().Kind() < dtype.Float {
		all := slices.Concat(x.labels, columns)
		return term{x.arranged(all).Mul(y.arranged(all)), all}.summedTo(needed)
	}
	return term{x.matrices(batch, rows, inner, count, m, k).MatMul(y.matrices(batch, inner, columns, count, k, n)).Reshape(a.of(labels)...), labels}
}

// matrices has count matrices of m rows and n columns. If the columns come first in x, it is a transposition, which a product need not copy.
func (x term) matrices(batch, rows, columns []label, count, m, n int) *Tensor {
	if swapped := slices.Concat(batch, columns, rows); slices.Equal(swapped, x.labels) && m > 1 && n > 1 {
		return x.t.Reshape(count, n, m).Transpose(1, 2)
	}
	return x.arranged(slices.Concat(batch, rows, columns)).Reshape(count, m, n)
}

// divided keeps the order of the labels.
func divided(labels, set []label) (inside, outside []label) {
	for _, l := range labels {
		if slices.Contains(set, l) {
			inside = append(inside, l)
		} else {
			outside = append(outside, l)
		}
	}
	return inside, outside
}
