package tensor

import (
	"slices"
	"unsafe"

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
	batch, rows, columns := splitMatrix(b.Shape())
	n, k := rows[0], columns[0]
	call := engine.HostCall{Results: []engine.Array{{Type: b.Type(), Shape: b.Shape()}}, Flops: 8 * float64(n*n) * float64(n+k)}
	if b.Len() > 0 {
		call.Items = engine.Elements(batch)
	}
	call.Run = func(i int, in, out [][]byte) error {
		x := item[T](out[0], i, n*k)
		copy(x, item[T](in[1], i, n*k))
		if err := solve(item[T](in[0], i, n*n), x, n, k); err != nil {
			return misuse("Solve", "%v", err)
		}
		return nil
	}
	return must(engine.CallHost(call, a, b))[0]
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
	m, n := rows[0], columns[0]
	call := engine.HostCall{Flops: 30 * float64(m*n) * float64(n), Results: []engine.Array{
		{Type: a.Type(), Shape: a.Shape()},
		{Type: a.Type().Real(), Shape: slices.Concat(batch, columns)},
		{Type: a.Type(), Shape: slices.Concat(batch, columns, columns)},
	}}
	if a.Len() > 0 {
		call.Items = engine.Elements(batch)
	}
	call.Run = func(i int, in, out [][]byte) error {
		svd(item[T](in[0], i, m*n), m, n, item[T](out[0], i, m*n), item[float64](out[1], i, n), item[T](out[2], i, n*n))
		return nil
	}
	return [3]*engine.Value(must(engine.CallHost(call, a)))
}

// item is one of a batch of arrays of some length.
func item[T float64 | complex128](batch []byte, i, length int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(batch))), (i+1)*length)[i*length:]
}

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
