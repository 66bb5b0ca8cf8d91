package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
)

// factorsOf applies a method that has one input.
func factorsOf(method device.Method, v *engine.Value) []*Tensor {
	pool, made := engine.OpenPool(nil)
	if made {
		defer pool.Close()
	}
	var results []*engine.Value
	mark := pool.Mark()
	defer func() { pool.Drain(mark, results...) }()

	a := converted(v, v.Type().Inexact())
	batch, _, _ := splitMatrix(a.Shape())
	if rule := (allFactors{specFor(method, a), batch}); tape.Open() && a.Len() > 0 {
		results = rule.unpacked(rule.Redo([]*engine.Value{a}))
	} else {
		results = rule.compute(a)
	}
	return wrapEach(results)
}

func wrapEach(values []*engine.Value) (tensors []*Tensor) {
	for _, v := range values {
		tensors = append(tensors, wrap(v))
	}
	return tensors
}

// allFactors gives a factorisation's results in one vector, since an entry on a tape has one. So their adjoint needs no second factorisation.
type allFactors struct {
	spec  device.Factorisation
	batch []int
}

func (f allFactors) compute(a *engine.Value) []*engine.Value {
	results, broken := factorise(f.spec, a)
	if broken != nil { // which only Cholesky does
		panic(refusal(f.spec.Method.String(), f.spec, *broken, "is not positive definite"))
	}
	return results
}

func (f allFactors) Redo(inputs []*engine.Value) *engine.Value {
	return tape.Record(f, packed(f.spec.Type, f.compute(inputs[0])), inputs...)
}

func (f allFactors) unpacked(all *engine.Value) (factors []*engine.Value) {
	start := 0
	for _, factor := range f.spec.Factors() {
		shape := slices.Concat(f.batch, factor.Shape)
		factors = append(factors, converted(reshaped(narrowed(all, 0, start, engine.Elements(shape)), shape), factor.Type))
		start += engine.Elements(shape)
	}
	return factors
}

func (allFactors) Reads(int) (tape.Set, bool) { return tape.Result, true }

// Adjoint is not finite for vectors whose values are equal, since those are not unique.
// That of a method for Hermitian matrices is Hermitian, as in PyTorch.
func (f allFactors) Adjoint(_ int, gradient *engine.Value, kept tape.Kept) *engine.Value {
	factors, g := wrapEach(f.unpacked(kept.Result)), wrapEach(f.unpacked(gradient))
	switch f.spec.Method {
	case device.SVD:
		u, s, vh := factors[0], factors[1].Unsqueeze(-2), factors[2]
		left := turning(u, s, g[0]).Add(u.Mul(g[1].Unsqueeze(-2)))
		return &left.MatMul(vh).Add(u.MatMul(turning(vh.adjoint(), s, g[2].adjoint()).adjoint())).v
	case device.Eigh:
		return &eighAdjoint(factors[0].Unsqueeze(-2), factors[1], g[0].Unsqueeze(-2), g[1]).v
	case device.QR:
		return &qrAdjoint(factors[0], factors[1], g[0], g[1]).v
	}
	upper, solve := factors[0].adjoint(), solution{"Cholesky", "has a singular factor, and so no gradient"}.of
	return &solve(upper, solve(upper, hermitianOfLower(upper.MatMul(g[0])).Div(2)).adjoint()).v
}

// turning is the part of an SVD's gradient that one side's vectors give, before the other side's multiply it.
func turning(vectors, s, g *Tensor) *Tensor {
	_, rows, columns := splitMatrix(vectors.Shape())
	within := vectors.adjoint().MatMul(g)
	skew, diagonal := within.Sub(within.adjoint()), wrap(identity(s.v.OnHost(), columns[0], columns[0]))
	// Each side takes half of a change of phase, which is all that the diagonal can hold.
	gaps := Where(diagonal, s.Mul(4), s.Sub(s.Transpose(-2, -1)))
	shares := Where(diagonal, 1, quotientOrZero(s, s.Add(s.Transpose(-2, -1))))
	result := vectors.MatMul(quotientOrZero(skew, gaps).Mul(shares))
	if rows[0] > columns[0] {
		result = result.Add(quotientOrZero(g.Sub(vectors.MatMul(within)), s))
	}
	return result
}

// eighAdjoint takes the values, and their gradient, as rows.
func eighAdjoint(values, vectors, byValues, byVectors *Tensor) *Tensor {
	n, _ := vectors.matrices("Eigh")
	within, diagonal := vectors.adjoint().MatMul(byVectors), wrap(identity(values.v.OnHost(), n, n))
	gaps := Where(diagonal, 1, values.Sub(values.Transpose(-2, -1)).Mul(2))
	return vectors.MatMul(Where(diagonal, byValues, quotientOrZero(within.Sub(within.adjoint()), gaps))).MatMul(vectors.adjoint())
}

func qrAdjoint(q, r, byQ, byR *Tensor) *Tensor {
	if k, n := r.matrices("QR"); k < n { // the first k columns decide q, and the rest of r is qᴴ times the others
		square, rest := Span(0, k), From(k)
		others, byRest := q.MatMul(r.Slice(Ellipsis, rest)), byR.Slice(Ellipsis, rest)
		first := qrAdjoint(q, r.Slice(Ellipsis, square), byQ.Add(others.MatMul(byRest.adjoint())), byR.Slice(Ellipsis, square))
		return Cat(-1, first, q.MatMul(byRest))
	}
	sum := byQ.Add(q.MatMul(hermitianOfLower(r.MatMul(byR.adjoint()).Sub(byQ.adjoint().MatMul(q)))))
	return solution{"QR", "has dependent columns, and so no gradient"}.of(r, sum.adjoint()).adjoint()
}

// hermitianOfLower mirrors the lower triangle of square matrices.
func hermitianOfLower(a *Tensor) *Tensor {
	_, _, n := splitMatrix(a.Shape())
	row, column := positions(a.v.OnHost(), n[0], 1), positions(a.v.OnHost(), n[0])
	return Where(row.Equal(column), a.Real(), Where(row.Greater(column), a, a.adjoint()))
}

// quotientOrZero takes 0/0 for 0, so that a factor that the loss does not use adds nothing, even where it is not unique.
func quotientOrZero(a, b *Tensor) *Tensor { return a.Div(Where(a.Equal(0).And(b.Equal(0)), 1, b)) }
