package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// solution solves square systems whose sides have one type and the same leading axes.
type solution struct{ op, fault string } // for the error about a singular matrix

func (s solution) Redo(inputs []*engine.Value) *engine.Value {
	spec := specFor(device.Solve, inputs...)
	results, singular := factorise(spec, inputs...)
	if singular != nil {
		panic(refusal(s.op, spec, *singular, s.fault))
	}
	return tape.Record(s, results[0], inputs...)
}

func (s solution) of(a, b *Tensor) *Tensor { return wrap(s.Redo([]*engine.Value{&a.v, &b.v})) }

func (solution) Reads(int) (tape.Set, bool) { return tape.Input(0) | tape.Result, true }

func (s solution) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	bySides := s.of(wrap(kept.Inputs[0]).adjoint(), wrap(g))
	if input == 1 {
		return &bySides.v
	}
	return &bySides.MatMul(wrap(kept.Result).adjoint()).Neg().v
}

// leastSquares multiplies by a pseudoinverse. Its inputs are like solution's.
type leastSquares struct{}

func (l leastSquares) Redo(inputs []*engine.Value) *engine.Value {
	spec := specFor(device.Lstsq, inputs...)
	// Without pivoting, a dependent column can keep far more than a rounding error. So these are generous, and only prompt a closer look.
	if spec.Tolerance = 1e-8; spec.Type.Real() == dtype.Float32 {
		spec.Tolerance = 1e-3
	}
	solve := underdetermined
	if spec.M >= spec.N || inputs[1].Len() == 0 {
		results, dependent := factorise(spec, inputs...)
		if dependent == nil {
			return tape.Record(l, results[0], inputs...)
		}
		solve = rankDeficient
	}
	unrecorded := func(v *engine.Value) *engine.Value { return engine.Reshape(v, v.Shape()) }
	x := Scope(func() *Tensor { return solve(wrap(unrecorded(inputs[0])), wrap(unrecorded(inputs[1]))) })
	return tape.Record(l, unrecorded(&x.v), inputs...)
}

func (l leastSquares) of(a, b *Tensor) *Tensor { return wrap(l.Redo([]*engine.Value{&a.v, &b.v})) }

// underdetermined solves for wide matrices: if aᴴ is q·r, then a⁺ is q·r⁺ᴴ. It finds r in double precision, so that its rank is a's.
func underdetermined(a, b *Tensor) *Tensor {
	d := a.DType()
	q, r := a.adjoint().To(DType(a.v.Type().Wide())).QR()
	k, _ := r.matrices("Lstsq")
	inverse := r.To(d).Lstsq(wrap(identity(a.v.OnHost(), k, k)))
	return q.To(d).MatMul(inverse.adjoint().MatMul(b))
}

// rankDeficient solves for tall matrices of any rank, by an SVD in double precision.
// That is of the columns at unit length, since otherwise one in small units would pass for a rounding error.
func rankDeficient(a, b *Tensor) *Tensor {
	d, wide := a.DType(), DType(a.v.Type().Wide())
	rows, _ := a.matrices("Lstsq")
	cutoff := max(8*a.v.Type().Epsilon(), 16*float64(rows)*dtype.Float64.Epsilon())
	a = a.To(wide)
	lengths := a.NormKeep(-2)
	lengths = Where(lengths.Equal(0), 1, lengths)
	u, s, vh := a.Div(lengths).SVD()
	null := s.LessEqual(s.MaxKeep(-1).Mul(cutoff)).Unsqueeze(-1)
	x := vh.Div(lengths).adjoint().MatMul(Where(null, 0, u.adjoint().MatMul(b.To(wide)).Div(s.Unsqueeze(-1))))
	// The first columns of this basis span a's rows. What x has along the others changes nothing but its length.
	basis, _ := vh.Mul(lengths).adjoint().QR()
	return x.Sub(basis.MatMul(Where(null, basis.adjoint().MatMul(x), 0))).To(d)
}

func (leastSquares) Reads(input int) (tape.Set, bool) {
	if input == 1 {
		return tape.Input(0), true
	}
	return tape.Input(0) | tape.Input(1) | tape.Result, true
}

// Adjoint is Golub and Pereyra's derivative of the pseudoinverse, which holds for changes that keep the rank.
func (leastSquares) Adjoint(input int, gradient *engine.Value, kept tape.Kept) *engine.Value {
	a, g := wrap(kept.Inputs[0]), wrap(gradient)
	bySides := a.adjoint().Lstsq(g)
	if input == 1 {
		return &bySides.v
	}
	x := wrap(kept.Result)
	residual, unreached := wrap(kept.Inputs[1]).Sub(a.MatMul(x)), g.Sub(a.adjoint().MatMul(bySides))
	return &residual.MatMul(a.Lstsq(bySides).adjoint()).
		Add(a.adjoint().Lstsq(x).MatMul(unreached.adjoint())).
		Sub(bySides.MatMul(x.adjoint())).v
}
