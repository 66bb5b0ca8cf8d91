package tensor

import (
	"iter"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/linalg"
	"gokernel/internal/dtype"
)

// solution solves systems whose sides have one type and the same leading axes.
type solution struct{}

func (solution) Redo(inputs []*engine.Value) *engine.Value {
	a, b := inputs[0], inputs[1]
	if a.Type().Kind() == dtype.Complex {
		return tape.Record(solution{}, solved(a, b, linalg.SolveComplex), a, b)
	}
	return tape.Record(solution{}, solved(a, b, linalg.Solve), a, b)
}

func solved[T float64 | complex128](a, b *engine.Value, solve func(a, b []T, n, k int) error) *engine.Value {
	if sentToHost(a, b) {
		return uploaded[T](nil, b.OnHost(), b.Type(), b.Shape())
	}
	_, rows, columns := splitMatrix(b.Shape())
	n, k := rows[0], columns[0]
	matrices, sides := downloaded[T](a, a.Type().Wide()), downloaded[T](b, b.Type().Wide())
	for i := range interruptible(len(sides) / max(n*k, 1)) {
		if err := solve(part(matrices, i, n*n), part(sides, i, n*k), n, k); err != nil {
			panic(misuse("Solve", "%v", err))
		}
	}
	return uploaded(sides, b.OnHost(), b.Type(), b.Shape())
}

func (solution) Reads(int) (tape.Set, bool) { return tape.Input(0) | tape.Result, true }

func (solution) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	bySides := wrap(kept.Inputs[0]).adjoint().Solve(wrap(g))
	if input == 1 {
		return &bySides.v
	}
	return &bySides.MatMul(wrap(kept.Result).adjoint()).Neg().v
}

// A factor is one result of the SVD of matrices that have no more columns than rows.
type factor int

const (
	leftVectors factor = iota
	singularValues
	rightVectors // v, and not yet vᴴ
)

func factorised(a *engine.Value) (factors [3]*engine.Value) {
	if a.Type().Kind() == dtype.Complex {
		factors = decomposed(a, linalg.SVDComplex)
	} else {
		factors = decomposed(a, linalg.SVD)
	}
	for i, v := range factors {
		tape.Record(factor(i), v, a)
	}
	return factors
}

func decomposed[T float64 | complex128](a *engine.Value, svd func(a []T, m, n int, u []T, s []float64, v []T)) [3]*engine.Value {
	batch, rows, columns := splitMatrix(a.Shape())
	count, m, n := engine.Elements(batch), rows[0], columns[0]
	var matrices, u, v []T
	var s []float64
	if !sentToHost(a) {
		matrices = downloaded[T](a, a.Type().Wide())
		if err := engine.CheckHeapRoom(int64(count * (m + n) * n * a.Type().Wide().Size())); err != nil {
			panic(err)
		}
		u, s, v = make([]T, count*m*n), make([]float64, count*n), make([]T, count*n*n)
	}
	for i := range interruptible(len(s) / max(n, 1)) {
		svd(part(matrices, i, m*n), m, n, part(u, i, m*n), part(s, i, n), part(v, i, n*n))
	}
	return [3]*engine.Value{
		uploaded(u, a.OnHost(), a.Type(), a.Shape()),
		uploaded(s, a.OnHost(), a.Type().Real(), slices.Concat(batch, columns)),
		uploaded(v, a.OnHost(), a.Type(), slices.Concat(batch, columns, columns)),
	}
}

// interruptible counts to n, and looks for an interrupt before each number.
func interruptible(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		pool, made := engine.OpenPool(nil)
		if made {
			defer pool.Close()
		}
		for i := range n {
			if pool.Poll(); !yield(i) {
				return
			}
		}
	}
}

func part[T any](all []T, i, length int) []T { return all[i*length : (i+1)*length] }

func (f factor) Redo(inputs []*engine.Value) *engine.Value { return factorised(inputs[0])[f] }

func (factor) Reads(int) (tape.Set, bool) { return tape.Input(0), true }

// Adjoint is not finite for singular vectors whose values are equal, since those are not unique.
func (f factor) Adjoint(_ int, gradient *engine.Value, kept tape.Kept) *engine.Value {
	factors, g := factorised(kept.Inputs[0]), wrap(gradient)
	u, s, v := wrap(factors[leftVectors]), wrap(factors[singularValues]).Unsqueeze(-2), wrap(factors[rightVectors])
	switch f {
	case leftVectors:
		return &turning(u, s, g).MatMul(v.adjoint()).v
	case rightVectors:
		return &u.MatMul(turning(v, s, g).adjoint()).v
	}
	return &u.Mul(g.Unsqueeze(-2)).MatMul(v.adjoint()).v
}

// turning is the part of an SVD's gradient that one side's vectors give, before the other side's multiply it.
func turning(vectors, s, g *Tensor) *Tensor {
	_, rows, columns := splitMatrix(vectors.Shape())
	within := vectors.adjoint().MatMul(g)
	skew, diagonal := within.Sub(within.adjoint()), wrap(identity(s.v.OnHost(), columns[0], columns[0]))
	// Each side takes half of a change of phase, which is all that the diagonal can hold.
	gaps := Where(diagonal, s.Square().Mul(4), s.Square().Sub(s.Square().Transpose(-2, -1)))
	result := vectors.MatMul(skew.Mul(s).Div(gaps))
	if rows[0] > columns[0] {
		result = result.Add(g.Sub(vectors.MatMul(within)).Div(s))
	}
	return result
}
