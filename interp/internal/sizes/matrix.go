package sizes

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// word is the size of a float64 or an int.
const word = 8

// CheckMatrix panics unless there is room for a dense matrix.
func CheckMatrix(rows, columns int) { check(word * float64(rows) * float64(columns)) }

var matrixRules = []rule{
	{withoutData(product(word, 0, 1)), []any{mat.NewDense}},
	{withoutData(product(2*word, 0, 1)), []any{mat.NewCDense}},
	{withoutData(product(word, 0, 0)), []any{mat.NewSymDense, mat.NewTriDense}},
	{withoutData(product(word, 0)), []any{mat.NewVecDense, mat.NewDiagDense}},
	{withoutData(product(3*word, 0)), []any{mat.NewTridiag}},
	{withoutData(func(a arguments) float64 { return word * min(a.count(0), a.count(1)) }), []any{mat.NewDiagonalRect}},
	{withoutData(func(a arguments) float64 { return word * a.count(0) * (a.count(1) + 1) }), []any{mat.NewSymBandDense, mat.NewTriBandDense}},
	{withoutData(func(a arguments) float64 {
		return word * min(a.count(0), a.count(1)+a.count(2)) * (a.count(2) + a.count(3) + 1)
	}), []any{mat.NewBandDense}},

	{into(0, product(word, 1, 2)), []any{(*mat.Dense).ReuseAs}},
	{into(0, product(2*word, 1, 2)), []any{(*mat.CDense).ReuseAs}},
	{into(0, product(word, 1, 1)), []any{(*mat.SymDense).ReuseAsSym, (*mat.TriDense).ReuseAsTri, (*mat.Dense).Permutation}},
	{into(0, product(word, 1)), []any{(*mat.VecDense).ReuseAsVec}},
	{into(0, func(a arguments) float64 { return word * a.count(1) * (a.count(2) + 1) }), []any{(*mat.TriBandDense).ReuseAsTriBand}},
	{into(0, product(word, 2, 2)), []any{(*mat.SymDense).SubsetSym}},
	{grown(word, 1, 2), []any{(*mat.Dense).Grow}},
	{grown(2*word, 1, 2), []any{(*mat.CDense).Grow}},
	{grown(word, 1, 1), []any{(*mat.SymDense).GrowSym}},

	// The argument may be diagonal, banded, or a type of the notebook's that stores nothing.
	{dense(rows(0), columns(0)), []any{mat.DenseCopyOf, mat.VecDenseCopyOf, mat.Det, mat.LogDet, mat.Cond}},
	{dense(rows(1), columns(1)), []any{
		(*mat.Dense).CloneFrom, (*mat.LU).Factorize, (*mat.QR).Factorize, (*mat.Cholesky).Factorize,
		(*mat.PivotedCholesky).Factorize, (*mat.Eigen).Factorize, (*mat.EigenSym).Factorize,
	}},
	{into(0, dense(rows(1), columns(1))), []any{
		(*mat.Dense).Add, (*mat.Dense).Sub, (*mat.Dense).MulElem, (*mat.Dense).DivElem, (*mat.Dense).Inverse, (*mat.Dense).Exp,
		(*mat.Dense).Pow, (*mat.Dense).RankOne, (*mat.SymDense).AddSym, (*mat.SymDense).SymRankOne, (*mat.SymDense).SymRankK,
		(*mat.SymDense).RankTwo, (*mat.SymDense).PowPSD, (*mat.TriDense).InverseTri, (*mat.TriDense).MulTri,
	}},
	{into(0, dense(rows(2), columns(2))), []any{(*mat.Dense).Scale, (*mat.Dense).Apply, (*mat.SymDense).ScaleSym, (*mat.TriDense).ScaleTri}},
	{into(0, dense(sum(rows(1), rows(2)), columns(1))), []any{(*mat.Dense).Stack}},
	{into(0, dense(rows(1), sum(columns(1), columns(2)))), []any{(*mat.Dense).Augment}},

	{into(0, dense(rows(1), columns(2))), []any{(*mat.Dense).Mul}},
	{into(0, chainedProduct), []any{(*mat.Dense).Product}},
	{into(0, dense(rows(1), columns(1), rows(2), columns(2))), []any{(*mat.Dense).Kronecker}},
	{into(0, dense(rows(2), columns(2), rows(3), columns(3))), []any{(*mat.Dense).Outer}},
	{into(0, dense(rows(2), rows(2))), []any{(*mat.SymDense).SymOuterK}},
	{into(0, dense(columns(1), columns(1))), []any{stat.CovarianceMatrix, stat.CorrelationMatrix}},

	{sum(into(0, dense(columns(1), columns(2))), solving), []any{(*mat.Dense).Solve, (*mat.VecDense).SolveVec}},
	{dense(columns(1), columns(1)), []any{(*mat.LQ).Factorize}},
	{dense(rows(0), rows(0)), []any{(*mat.QR).QTo}},
	{singularVectors, []any{(*mat.SVD).Factorize}},
	{generalizedSingularVectors, []any{(*mat.GSVD).Factorize}},
}

func (a arguments) dims(i int) (rows, columns float64) {
	r, c := a[i].Interface().(interface{ Dims() (int, int) }).Dims()
	return float64(r), float64(c)
}

func rows(i int) func(arguments) float64 {
	return func(a arguments) float64 {
		r, _ := a.dims(i)
		return r
	}
}

func columns(i int) func(arguments) float64 {
	return func(a arguments) float64 {
		_, c := a.dims(i)
		return c
	}
}

// dense is the rule of a matrix whose elements are as many as the product of the factors.
func dense(factors ...func(arguments) float64) func(arguments) float64 {
	return func(a arguments) float64 {
		bytes := float64(word)
		for _, factor := range factors {
			bytes *= factor(a)
		}
		return bytes
	}
}

func sum(x, y func(arguments) float64) func(arguments) float64 {
	return func(a arguments) float64 { return x(a) + y(a) }
}

// withoutData is for a constructor, which takes nothing if its last argument has the elements.
func withoutData(bytes func(arguments) float64) func(arguments) float64 {
	return func(a arguments) float64 {
		if !a[len(a)-1].IsNil() {
			return 0
		}
		return bytes(a)
	}
}

// into is for a function that takes memory for a destination only if that is empty.
func into(destination int, bytes func(arguments) float64) func(arguments) float64 {
	return func(a arguments) float64 {
		if !a[destination].Interface().(interface{ IsEmpty() bool }).IsEmpty() {
			return 0
		}
		return bytes(a)
	}
}

func grown(elementBytes float64, moreRows, moreColumns int) func(arguments) float64 {
	return func(a arguments) float64 {
		r, c := a.dims(0)
		return elementBytes * (r + a.count(moreRows)) * (c + a.count(moreColumns))
	}
}

func chainedProduct(a arguments) float64 {
	factors := a[1].Interface().([]mat.Matrix)
	if len(factors) == 0 {
		return 0
	}
	r, _ := factors[0].Dims()
	_, c := factors[len(factors)-1].Dims()
	return word * float64(r) * float64(c)
}

// solving is for a matrix that must be factorised first. For a wide one, that makes a square Q.
func solving(a arguments) float64 {
	system := a[1].Interface()
	if transposed, ok := system.(mat.Untransposer); ok {
		system = transposed.Untranspose()
	}
	if _, solvesItself := system.(mat.SolveToer); solvesItself {
		return 0
	}
	r, c := a.dims(1)
	return word * max(r, c) * c
}

func singularVectors(a arguments) float64 {
	r, c := a.dims(1)
	elements, kind := r*c, a[2].Interface().(mat.SVDKind)
	if kind&mat.SVDFullU != 0 {
		elements += r * r
	}
	if kind&mat.SVDFullV != 0 {
		elements += c * c
	}
	return word * elements
}

func generalizedSingularVectors(a arguments) float64 {
	r, c := a.dims(1)
	p, _ := a.dims(2)
	elements, kind := (r+p)*c, a[3].Interface().(mat.GSVDKind)
	for flag, side := range map[mat.GSVDKind]float64{mat.GSVDU: r, mat.GSVDV: p, mat.GSVDQ: c} {
		if kind&flag != 0 {
			elements += side * side
		}
	}
	return word * elements
}
