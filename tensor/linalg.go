package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// Solve returns x such that t.MatMul(x) is b, for square matrices on the last two axes. The others
// broadcast, and b may be one vector. It panics if a matrix is singular.
//
// It runs on the host, in double precision, through gonum, so it waits for the device and suits small systems.
//
//gokernel:eager
func (t *Tensor) Solve(b *Tensor) *Tensor {
	const name = "Solve"
	a, sides := t.value(name), b.value(name)
	checkSameDevice(name, a, sides)
	mismatch := misuse(name, "cannot solve %s for %s: it takes square matrices, and as many rows", describe(a), describe(sides))
	if rank := len(a.Shape()); len(sides.Shape()) == 1 && rank >= 2 && slices.Equal(a.Shape()[rank-2:], []int{b.Size(), b.Size()}) {
		return t.Solve(b.Unsqueeze(1)).Squeeze(-1)
	}
	if len(a.Shape()) < 2 || len(sides.Shape()) < 2 {
		panic(mismatch)
	}
	leftBatch, n, columns := splitMatrix(a.Shape())
	rightBatch, rows, k := splitMatrix(sides.Shape())
	batch, ok := broadcastShape(leftBatch, rightBatch)
	if !ok || n[0] != columns[0] || n[0] != rows[0] {
		panic(mismatch)
	}
	d := dtype.Promote(a.Type(), sides.Type()).Inexact()
	return Scope(func() *Tensor {
		return wrap(solution{}.Redo([]*engine.Value{
			broadcast(converted(a, d), slices.Concat(batch, n, n)), broadcast(converted(sides, d), slices.Concat(batch, n, k)),
		}))
	})
}

// SVD factorises the m×n matrices on the last two axes as u·diag(s)·vh. With k = min(m, n), u is m×k
// and vh is k×n, as with NumPy's full_matrices=False. The singular values s are real, and descend.
//
// It runs on the host, in double precision, through gonum, so it waits for the device and suits small matrices.
func (t *Tensor) SVD() (u, s, vh *Tensor) {
	v := t.value("SVD")
	if len(v.Shape()) < 2 {
		panic(misuse("SVD", "%s is not a matrix", describe(v)))
	}
	if _, rows, columns := splitMatrix(v.Shape()); rows[0] < columns[0] {
		right, s, left := t.adjoint().SVD()
		return left.adjoint(), s, right.adjoint()
	}
	factors := factorised(converted(v, v.Type().Inexact()))
	return wrap(factors[leftVectors]), wrap(factors[singularValues]), wrap(factors[rightVectors]).adjoint()
}

// adjoint is the conjugate transpose.
func (t *Tensor) adjoint() *Tensor { return t.Conj().Transpose(-2, -1) }
