package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// MatMul returns the matrix product over the last two axes, and broadcasts the others. A vector
// counts as a row on the left and as a column on the right. At least one side must be float or complex.
func (t *Tensor) MatMul(other *Tensor) *Tensor {
	const name = "MatMul"
	a, b := t.value(name), other.value(name)
	checkSameDevice(name, a, b)
	d := dtype.Promote(a.Type(), b.Type())
	if len(a.Shape()) == 0 || len(b.Shape()) == 0 || d.Kind() < dtype.Float {
		panic(misuse(name, "cannot multiply %s by %s: it takes float or complex vectors and matrices", describe(a), describe(b)))
	}
	leftBatch, rows, inner := splitMatrix(a.Shape())
	rightBatch, rightRows, columns := splitMatrix(b.Shape())
	if len(b.Shape()) == 1 {
		rightRows, columns = columns, nil
	}
	batch, ok := broadcastShape(leftBatch, rightBatch)
	if !ok || inner[0] != rightRows[0] {
		panic(misuse(name, "cannot multiply %s by %s: their shapes do not match", describe(a), describe(b)))
	}
	shape := checkedShape(name, slices.Concat(batch, rows, columns))
	if inner[0] == 0 {
		return wrap(integer(0).spread(a.OnHost(), d, shape))
	}

	count, m, k, n := engine.Elements(batch), engine.Elements(rows), inner[0], engine.Elements(columns)
	a, b = converted(a, d), converted(b, d)
	if engine.Elements(rightBatch) == 1 { // one product of a taller matrix, with no copies of b
		count, m = 1, count*m
	} else {
		a, b = broadcast(a, slices.Concat(batch, rows, inner)), broadcast(b, slices.Concat(batch, inner, columns))
	}
	return wrap(reshaped(multiplied(reshaped(a, []int{count, m, k}), reshaped(b, []int{count, k, n})), shape))
}

// splitMatrix cuts a shape before its last two axes. A vector has no rows.
func splitMatrix(shape []int) (batch, rows, columns []int) {
	last := len(shape) - 1
	matrix := max(last-1, 0)
	return shape[:matrix], shape[matrix:last], shape[last:]
}
