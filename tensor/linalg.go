package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// Solve returns x such that t.MatMul(x) is b, for square matrices on the last two axes. The others
// broadcast, and b may be one vector. It waits for the device, and panics if a matrix is singular.
//
//gokernel:eager
func (t *Tensor) Solve(b *Tensor) *Tensor { return t.system(device.Solve, b) }

// Lstsq returns the x that minimises the norm of t.MatMul(x) − b, for matrices of any shape and rank on the last
// two axes. The others broadcast, and b may be one vector. Where several x do, it is the shortest. It waits for the device.
//
// Columns, or a wide matrix's rows, count as dependent if they are so to within rounding, whatever their lengths.
//
//gokernel:eager
func (t *Tensor) Lstsq(b *Tensor) *Tensor { return t.system(device.Lstsq, b) }

func (t *Tensor) system(method device.Method, b *Tensor) *Tensor {
	name := method.String()
	a, sides := t.value(name), b.value(name)
	checkSameDevice(name, a, sides)
	mismatch := func() *Error {
		matrices := map[device.Method]string{device.Solve: "square matrices", device.Lstsq: "matrices"}[method]
		return misuse(name, "cannot solve %s for %s: it takes %s, and as many rows", describe(a), describe(sides), matrices)
	}
	if len(a.Shape()) < 2 || len(sides.Shape()) == 0 {
		panic(mismatch())
	}
	leftBatch, m, n := splitMatrix(a.Shape())
	rightBatch, rows, k := splitMatrix(sides.Shape())
	isVector := len(rows) == 0
	if isVector {
		rows, k = k, []int{1}
	}
	batch, ok := broadcastShape(leftBatch, rightBatch)
	if !ok || m[0] != rows[0] || method == device.Solve && m[0] != n[0] {
		panic(mismatch())
	}
	checkShape(name, slices.Concat(batch, n, k))
	d := dtype.Promote(a.Type(), sides.Type()).Inexact()
	solve := solution{name, "is singular"}.of
	if method == device.Lstsq {
		solve = leastSquares{}.of
	}
	return Scope(func() (x *Tensor) {
		matrices, columns := wrap(converted(a, d)), wrap(reshaped(converted(sides, d), slices.Concat(rightBatch, m, k)))
		if count := engine.Elements(batch); count > 1 && engine.Elements(leftBatch) == 1 { // one factorisation serves all the sides
			x = solve(matrices.Reshape(m[0], n[0]), columns.Reshape(count, m[0], k[0]).Transpose(0, 1).Reshape(m[0], count*k[0]))
			x = x.Reshape(n[0], count, k[0]).Transpose(0, 1).Reshape(slices.Concat(batch, n, k)...)
		} else {
			x = solve(wrap(broadcast(&matrices.v, slices.Concat(batch, m, n))), wrap(broadcast(&columns.v, slices.Concat(batch, m, k))))
		}
		if isVector {
			return x.Squeeze(-1)
		}
		return x
	})
}

// SVD factorises the m×n matrices on the last two axes as u·diag(s)·vh. With k = min(m, n), u is m×k
// and vh is k×n, as with NumPy's full_matrices=False. The singular values s are real, and descend. It waits for the device.
func (t *Tensor) SVD() (u, s, vh *Tensor) {
	if rows, columns := t.matrices("SVD"); rows < columns {
		right, s, left := t.adjoint().SVD()
		return left.adjoint(), s, right.adjoint()
	}
	factors := factorsOf(device.SVD, &t.v)
	return factors[0], factors[1], factors[2]
}

// Eigh returns the eigenvalues of the Hermitian matrices on the last two axes, which are real and ascend,
// and the eigenvectors, as columns. As NumPy's does, it reads only the lower triangle. It waits for the device.
func (t *Tensor) Eigh() (values, vectors *Tensor) {
	factors := factorsOf(device.Eigh, t.squares("Eigh"))
	return factors[0], factors[1]
}

// QR factorises the m×n matrices on the last two axes as q·r. With k = min(m, n), q has k orthonormal columns,
// and r is k×n and upper triangular. It waits for the device.
func (t *Tensor) QR() (q, r *Tensor) {
	t.matrices("QR")
	factors := factorsOf(device.QR, &t.v)
	return factors[0], factors[1]
}

// Cholesky returns the lower triangular l such that l·lᴴ is t, for Hermitian matrices on the last two axes. As NumPy's
// does, it reads only the lower triangle. It waits for the device, and panics if a matrix is not positive definite.
//
//gokernel:eager
func (t *Tensor) Cholesky() *Tensor {
	return factorsOf(device.Cholesky, t.squares("Cholesky"))[0]
}

func (t *Tensor) matrices(name string) (rows, columns int) {
	v := t.value(name)
	if len(v.Shape()) < 2 {
		panic(misuse(name, "%s is not a matrix", describe(v)))
	}
	_, m, n := splitMatrix(v.Shape())
	return m[0], n[0]
}

func (t *Tensor) squares(name string) *engine.Value {
	if rows, columns := t.matrices(name); rows != columns {
		panic(misuse(name, "%s is not square", describe(&t.v)))
	}
	return &t.v
}

// adjoint is the conjugate transpose.
func (t *Tensor) adjoint() *Tensor { return t.Conj().Transpose(-2, -1) }
