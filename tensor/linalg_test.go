package tensor_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// The identities are checked on the host, by the reference's arithmetic.

func (a array) sides() (batch []int, rows, columns int) {
	rank := len(a.shape)
	return a.shape[:rank-2], a.shape[rank-2], a.shape[rank-1]
}

// product multiplies two batches of matrices.
func (a array) product(b array) array {
	batch, m, k := a.sides()
	_, _, n := b.sides()
	c := array{slices.Concat(batch, []int{m, n}), make([]complex128, size(batch)*m*n)}
	for row := range size(batch) * m {
		for l, z := range a.data[row*k:][:k] {
			for j, w := range b.data[(row/m*k+l)*n:][:n] {
				c.data[row*n+j] += z * w
			}
		}
	}
	return c
}

// mapped gives each element of a batch of matrices from its place.
func mapped(batch []int, rows, columns int, element func(matrix, i, j int) complex128) array {
	a := array{slices.Concat(batch, []int{rows, columns}), make([]complex128, size(batch)*rows*columns)}
	for at := range a.data {
		a.data[at] = element(at/columns/rows, at/columns%rows, at%columns)
	}
	return a
}

func (a array) element(matrix, i, j int) complex128 {
	_, m, n := a.sides()
	return a.data[(matrix*m+i)*n+j]
}

func (a array) adjoint() array {
	batch, m, n := a.sides()
	return mapped(batch, n, m, func(matrix, i, j int) complex128 { return cmplx.Conj(a.element(matrix, j, i)) })
}

// where keeps the elements at some places of each matrix, and has another value at the rest.
func (a array) where(keeps func(i, j int) bool, otherwise complex128) array {
	batch, m, n := a.sides()
	return mapped(batch, m, n, func(matrix, i, j int) complex128 {
		if keeps(i, j) {
			return a.element(matrix, i, j)
		}
		return otherwise
	})
}

func inLower(i, j int) bool { return j <= i }

// scaled multiplies each column by a value.
func (a array) scaled(values array) array {
	batch, m, n := a.sides()
	return mapped(batch, m, n, func(matrix, i, j int) complex128 { return a.element(matrix, i, j) * values.data[matrix*n+j] })
}

// A trial is one type and one shape.
type trial struct {
	*testing.T
	d         tensor.DType
	batch     []int
	m, n      int
	tolerance float64
	random    *rand.Rand
}

// draw gives matrices that are well conditioned, and yet need pivoting.
func (c trial) draw(rows, columns int) array {
	spread := 1 / math.Sqrt(float64(max(rows, columns)))
	return mapped(c.batch, rows, columns, func(matrix, i, j int) complex128 {
		z := complex(c.random.Float64()-0.5, 0)
		if c.d.IsComplex() {
			z += complex(0, c.random.Float64()-0.5)
		}
		if z *= complex(spread, 0); i == (j+matrix+1)%min(rows, columns) && j < rows {
			z += 2
		}
		return z
	})
}

func (c trial) assertEqual(what string, got, want array) {
	c.Helper()
	if !slices.Equal(got.shape, want.shape) {
		c.Fatalf("%s has the shape %v, want %v", what, got.shape, want.shape)
	}
	var wrong []int
	worst := 0.0
	for i, z := range want.data {
		if off := cmplx.Abs(got.data[i]-z) / max(1, cmplx.Abs(z)); !(off <= c.tolerance) {
			wrong, worst = append(wrong, i), max(worst, off)
		}
	}
	if wrong != nil {
		c.Errorf("%s: %d elements of %v, from %d to %d, are off by up to %.1e, with %.1e allowed. The first is %.7g, want %.7g",
			what, len(wrong), want.shape, wrong[0], wrong[len(wrong)-1], worst, c.tolerance, got.data[wrong[0]], want.data[wrong[0]])
	}
}

func (c trial) assertOrthonormal(what string, q array) {
	c.Helper()
	batch, _, k := q.sides()
	c.assertEqual(what, q.adjoint().product(q), mapped(batch, k, k, func(_, _, _ int) complex128 { return 1 }).where(func(i, j int) bool { return i == j }, 0))
}

func (c trial) assertSorted(values array, direction float64) {
	c.Helper()
	for i, n := 1, values.shape[len(values.shape)-1]; i < len(values.data); i++ {
		if i%n > 0 && direction*real(values.data[i]-values.data[i-1]) < 0 {
			c.Fatalf("values %d and %d are %v", i-1, i, values.data[i-1:i+1])
		}
	}
}

// results reads what f returns. A GPU must have found that by itself and in the trial's type, since the host would hide its faults.
func (c trial) results(method string, f func() []T, types ...tensor.DType) (arrays []array) {
	c.Helper()
	stop, err := engine.Current().StartTrace()
	if err != nil {
		c.Fatal(err)
	}
	defer stop()
	tensors := f()
	steps := stop().Steps
	if onGPU() && tensors[0].Size() > 0 && size(c.batch)*c.m*c.n > 0 {
		if !slices.ContainsFunc(steps, func(s *engine.TracedStep) bool { return s.Name == method }) {
			c.Errorf("%s did not run on the GPU", method)
		}
		for _, s := range steps {
			if s.Name == "copy to the host" || s.Name == method && !strings.HasSuffix(s.Size, c.d.String()) {
				c.Errorf("%s took a second try: %s, %s", method, s.Name, s.Size)
			}
		}
	}
	for i, x := range tensors {
		if x.DType() != types[i] {
			c.Errorf("result %d of %s is %v, want %v", i, method, x.DType(), types[i])
		}
		arrays = append(arrays, read(x))
	}
	return arrays
}

func onGPU() bool {
	report, _ := engine.Current().Describe()
	return report.Device != "cpu"
}

func realOf(d tensor.DType) tensor.DType { return d.Zeros().Real().DType() }

// forEachTrial has shapes on both sides of each size at which a GPU changes routine.
func forEachTrial(t *testing.T, squareOnly bool, check func(c trial)) {
	shapes := slices.Concat(
		[][]int{{1, 1}, {5, 5}, {7, 3}, {3, 7}, {9, 1}, {1, 9}, {32, 32}, {33, 33}, {70, 41}, {41, 70}},
		[][]int{{2, 3, 1, 1}, {2, 3, 4, 4}, {5, 11, 6}, {5, 6, 11}, {3, 35, 35}, {4, 50, 9}, {2, 100, 3}, {2, 36, 45}},
		[][]int{{0, 0}, {0, 3}, {3, 0}, {0, 4, 4}, {2, 0, 0}},
	)
	if onGPU() {
		shapes = append(shapes, []int{150, 150}, []int{2000, 34}, []int{70000, 3}, []int{66000, 2, 2}, []int{260, 33, 33}, []int{4, 384, 384})
	}
	for d, tolerance := range map[tensor.DType]float64{tensor.Float32: 2e-5, tensor.Complex64: 2e-5, tensor.Float64: 1e-13, tensor.Complex128: 1e-13} {
		for _, shape := range shapes {
			batch, m, n := array{shape: shape}.sides()
			if squareOnly && m != n || size(batch) > 100 && d != tensor.Complex64 { // the reference is slow
				continue
			}
			t.Run(fmt.Sprint(d, shape), func(t *testing.T) {
				defer func() {
					if failure := recover(); failure != nil {
						t.Error(failure)
					}
				}()
				assertReleasesEverything(t, func() {
					check(trial{t, d, batch, m, n, tolerance * max(1, float64(min(m, n))/4, float64(m)/1000), rand.New(rand.NewPCG(uint64(m), uint64(n)))})
				})
			})
		}
	}
}

func TestSVDMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, false, func(c trial) {
		a := c.draw(c.m, c.n)
		got := c.results("SVD", func() []T { u, s, vh := a.tensor(c.d).SVD(); return []T{u, s, vh} }, c.d, realOf(c.d), c.d)
		c.assertEqual("u·s·vh", got[0].scaled(got[1]).product(got[2]), a)
		c.assertOrthonormal("uᴴ·u", got[0])
		c.assertOrthonormal("vh·v", got[2].adjoint())
		c.assertSorted(got[1], -1)
		if !slices.Equal(got[1].shape, append(slices.Clone(c.batch), min(c.m, c.n))) || slices.ContainsFunc(got[1].data, func(s complex128) bool { return real(s) < 0 }) {
			c.Errorf("s has the shape %v, or is negative", got[1].shape)
		}
	})
}

// hermitian gives positive definite matrices, and a tensor of their lower triangles that has NaN above.
func (c trial) hermitian() (array, T) {
	root := c.draw(c.n, c.n)
	a := root.product(root.adjoint())
	return a, a.where(inLower, cmplx.NaN()).tensor(c.d)
}

func TestEighMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, true, func(c trial) {
		a, lower := c.hermitian()
		lower = lower.Sub(c.d.Eye(c.n).Mul(4)) // so that the values have both signs
		got := c.results("Eigh", func() []T { values, vectors := lower.Eigh(); return []T{values, vectors} }, realOf(c.d), c.d)
		c.assertSorted(got[0], 1)
		for i := range got[0].data {
			got[0].data[i] += 4
		}
		c.assertEqual("v·w·vᴴ", got[1].scaled(got[0]).product(got[1].adjoint()), a)
		c.assertOrthonormal("vᴴ·v", got[1])
	})
}

func TestEighTakesRepeatedAndGradedValues(t *testing.T) {
	const n = 48
	kinds := []func(i, j float64) float64{
		func(_, _ float64) float64 { return 0 },
		func(_, _ float64) float64 { return 1.0 / n },
		func(i, j float64) float64 { return 1.5*max(1-math.Abs(i-j), 0) + math.Sin(i)*math.Sin(j)/n }, // all values but one are equal
		func(i, j float64) float64 { return 1.5*max(1-math.Abs(i-j), 0) + math.Cos(i-j)/n },
		func(i, j float64) float64 { return max(1-math.Abs(i-j), 0) * math.Mod(i, 3) },                           // diagonal
		func(i, j float64) float64 { return math.Pow(10, -(i+j)/4) * math.Cos(i*j) },                             // graded
		func(i, j float64) float64 { return math.Pow(10, (i+j-2*n)/4) * math.Cos(i*j) },                          // and the other way
		func(i, j float64) float64 { return map[float64]float64{0: math.Abs(i - n/2), 1: 1}[math.Abs(i-j)] / n }, // Wilkinson's, with close pairs
	}
	for _, element := range kinds {
		a := mapped(nil, n, n, func(_, i, j int) complex128 { return complex(element(float64(i), float64(j)), 0) })
		for d, tolerance := range map[tensor.DType]float64{tensor.Float32: 2e-5, tensor.Complex128: 1e-13} {
			c := trial{t, d, nil, n, n, tolerance, nil}
			got := c.results("Eigh", func() []T { values, vectors := a.tensor(d).Eigh(); return []T{values, vectors} }, realOf(d), d)
			c.assertSorted(got[0], 1)
			c.assertEqual("v·w·vᴴ", got[1].scaled(got[0]).product(got[1].adjoint()), a)
			c.assertOrthonormal("vᴴ·v", got[1])
		}
	}
}

func TestCholeskyMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, true, func(c trial) {
		a, lower := c.hermitian()
		l := c.results("Cholesky", func() []T { return []T{lower.Cholesky()} }, c.d)[0]
		c.assertEqual("l·lᴴ", l.product(l.adjoint()), a)
		c.tolerance = 0
		c.assertEqual("l", l, l.where(inLower, 0))
	})
}

func TestQRMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, false, func(c trial) {
		a := c.draw(c.m, c.n)
		got := c.results("QR", func() []T { q, r := a.tensor(c.d).QR(); return []T{q, r} }, c.d, c.d)
		c.assertEqual("q·r", got[0].product(got[1]), a)
		c.assertOrthonormal("qᴴ·q", got[0])
		c.tolerance = 0
		c.assertEqual("r", got[1], got[1].adjoint().where(inLower, 0).adjoint())
	})
}

func TestSolveMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, true, func(c trial) {
		a := c.draw(c.n, c.n)
		for _, sides := range []int{0, 1, 2, min(c.n, 40)} {
			b := c.draw(c.n, sides)
			c.assertEqual("a·x", a.product(c.results("Solve", func() []T { return []T{a.tensor(c.d).Solve(b.tensor(c.d))} }, c.d)[0]), b)
		}
	})
}

func TestLstsqMeetsItsDefinition(t *testing.T) {
	forEachTrial(t, false, func(c trial) {
		a := c.draw(c.m, c.n)
		for _, sides := range []int{0, 1, 2, min(c.n, 40)} {
			b, want := c.draw(c.m, sides), array{}
			if c.m < c.n { // the shortest solution is a combination of the rows
				want = a.adjoint().product(b)
				b = a.product(want)
			}
			x := c.results("Lstsq", func() []T { return []T{a.tensor(c.d).Lstsq(b.tensor(c.d))} }, c.d)[0]
			c.assertEqual("aᴴ·a·x", a.adjoint().product(a.product(x)).times(0.1), a.adjoint().product(b).times(0.1))
			if c.m < c.n {
				c.assertEqual("x", x, want)
			}
		}
	})
}

func TestLstsqGivesTheShortestSolutionAtAnyRank(t *testing.T) {
	for d, tolerance := range inexactTypes {
		for _, shape := range [][]int{{6, 4}, {4, 6}, {5, 5}, {3, 6, 4}, {3, 4, 6}, {60, 40}, {40, 60}} {
			batch, m, n := array{shape: shape}.sides()
			for _, rank := range []int{0, 1, min(m, n) / 2, min(m, n) - 1} {
				t.Run(fmt.Sprint(d, shape, rank), func(t *testing.T) {
					c := trial{t, d, batch, m, n, 20 * tolerance, rand.New(rand.NewPCG(1, 2))}
					a := c.draw(m, rank).product(c.draw(rank, n)).times(0.25)
					want := a.adjoint().product(c.draw(m, 2))
					assertReleasesEverything(t, func() { c.assertEqual("x", read(a.tensor(d).Lstsq(a.product(want).tensor(d))), want) })
				})
			}
		}
	}
}

func TestLstsqKeepsAColumnInSmallUnits(t *testing.T) {
	x := tensor.Arange(50.0).Mul(20)
	powers := []T{tensor.OnesLike(x), x, x.Square(), x.Square().Mul(x)}
	y := powers[0].Mul(5).Add(x.Mul(1e-2)).Sub(powers[3].Mul(1e-8))
	for _, columns := range [][]T{powers, append(powers, x.Mul(0))} {
		got := tensor.Stack(1, columns...).Lstsq(y).Float64s()
		if math.Abs(got[0]-5) > 1e-3 || math.Abs(got[1]-1e-2) > 1e-5 || math.Abs(got[3]+1e-8) > 1e-11 {
			t.Errorf("the coefficients are %v", got)
		}
	}
}

// allMethods take square matrices.
var allMethods = map[string]func(a T) []T{
	"SVD":      func(a T) []T { u, s, vh := a.SVD(); return []T{s, u, vh} },
	"Eigh":     func(a T) []T { values, vectors := a.Eigh(); return []T{values, vectors} },
	"QR":       func(a T) []T { q, r := a.QR(); return []T{r, q} },
	"Cholesky": func(a T) []T { return []T{a.Cholesky()} },
	"Solve":    func(a T) []T { return []T{a.Solve(twoSides(a))} },
	"Lstsq":    func(a T) []T { return []T{a.Lstsq(twoSides(a))} },
}

func twoSides(a T) T { return tensor.OnesLike(a.Slice(tensor.Ellipsis, tensor.Span(0, 2))) }

func forEachMethod(t *testing.T, check func(c trial, name string, method func(T) []T)) {
	for name, method := range allMethods {
		for d, tolerance := range inexactTypes {
			for _, n := range []int{3, 34} {
				t.Run(fmt.Sprint(name, d, n), func(t *testing.T) {
					if err := panicOf(func() { check(trial{t, d, []int{3}, n, n, 50 * tolerance, rand.New(rand.NewPCG(3, 4))}, name, method) }); err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
}

// The first result of each method is unique, or has LAPACK's signs.
func TestTheDeviceFactorisesAsTheHostDoes(t *testing.T) {
	forEachMethod(t, func(c trial, _ string, method func(T) []T) {
		a, _ := c.hermitian()
		for _, x := range []T{a.tensor(c.d), a.tensor(c.d).Slice(tensor.At(1))} {
			c.assertEqual("the first result", read(method(x)[0]), read(method(x.CPU())[0]))
		}
	})
}

func TestSystemsTakeManySides(t *testing.T) {
	sides := 1000
	if onGPU() {
		sides = 600000 // which is more than a grid's height in tiles of 8
	}
	for _, batch := range [][]int{nil, {2}} {
		c := trial{t, tensor.Float32, batch, 2, 2, 2e-5, rand.New(rand.NewPCG(5, 6))}
		a, b := c.draw(2, 2), c.draw(2, sides)
		for name, solve := range map[string]func(a, b T) T{"Solve": T.Solve, "Lstsq": T.Lstsq} {
			c.assertEqual(name, a.product(c.results(name, func() []T { return []T{solve(a.tensor(c.d), b.tensor(c.d))} }, c.d)[0]), b)
		}
	}
}

func TestAMatrixThatIsNotFiniteGivesNaNAndSparesItsBatch(t *testing.T) {
	forEachMethod(t, func(c trial, _ string, method func(T) []T) {
		a, _ := c.hermitian()
		want := read(method(a.tensor(c.d))[0].Slice(tensor.At(2)))
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			a.data[c.n*c.n+c.n] = complex(bad, 0)
			results := method(a.tensor(c.d))
			c.assertEqual("the next matrix's result", read(results[0].Slice(tensor.At(2))), want)
			for i, alone := range method(a.tensor(c.d).Slice(tensor.At(1))) {
				if got := read(tensor.Stack(0, alone, results[i].Slice(tensor.At(1))).Real()); slices.ContainsFunc(got.data, func(z complex128) bool { return !cmplx.IsNaN(z) }) {
					c.Errorf("result %d is not all NaN", i)
				}
			}
		}
	})
}

func TestATinyElementAmongOrdinaryOnesTakesNoSecondTry(t *testing.T) {
	forEachMethod(t, func(c trial, name string, method func(T) []T) {
		a, _ := c.hermitian()
		a = a.where(func(i, j int) bool { return i+j != 1 }, 0)
		want := read(method(a.tensor(c.d))[0])
		a.data[c.n] = complex(map[tensor.DType]float64{tensor.Float32: 1e-20, tensor.Float64: 1e-200}[realOf(c.d)], 0)
		_ = panicOf(func() { method(a.times(math.Exp2(100)).tensor(c.d).Neg()) }) // whose verdict must not linger
		got := c.results(name, func() []T { return method(a.tensor(c.d))[:1] }, method(a.tensor(c.d))[0].DType())
		c.assertEqual("the first result", got[0], want)
	})
}

func TestHugeAndTinyMatricesAreFactorised(t *testing.T) {
	forEachMethod(t, func(c trial, name string, method func(T) []T) {
		a, _ := c.hermitian()
		want, exponents := read(method(a.tensor(c.d))[0]), []float64{-100, -24, 24, 100}
		if realOf(c.d) == tensor.Float64 {
			exponents = []float64{-900, -200, 200, 900}
		}
		power := map[string]float64{"SVD": 1, "Eigh": 1, "QR": 1, "Cholesky": 0.5, "Solve": -1, "Lstsq": -1}[name]
		for _, exponent := range exponents {
			got := read(method(a.times(math.Exp2(exponent)).tensor(c.d))[0])
			c.assertEqual(fmt.Sprint("the result at 2 to the ", exponent), got.times(math.Exp2(-exponent*power)), want)
		}
	})
}

func TestSingularVectorsOfADeficientMatrixAreOrthonormal(t *testing.T) {
	for d, tolerance := range inexactTypes {
		for _, shape := range [][]int{{3, 6, 4}, {3, 50, 4}, {50, 40}} {
			for _, fill := range []int{0, 1} {
				c := trial{T: t, tolerance: 50 * tolerance}
				a := d.Full(fill, shape...)
				u, s, vh := a.SVD()
				c.assertEqual(fmt.Sprint("u·s·vh of ", d, shape, fill), read(u).scaled(read(s)).product(read(vh)), read(a))
				c.assertOrthonormal(fmt.Sprint("uᴴ·u of ", d, shape, fill), read(u))
			}
		}
	}
}

func TestAnIllConditionedSystemIsSolvedInDoublePrecision(t *testing.T) {
	a := tensor.FromSlice([]float32{3, 1, 1, 0.33333337}, 2, 2)
	elements := a.Float64s()
	determinant := elements[0]*elements[3] - 1
	want := array{[]int{2}, []complex128{complex(elements[3]/determinant, 0), complex(-1/determinant, 0)}}
	assertClose(t, a.Solve(tensor.FromSlice([]float32{1, 0})), want, 1e-6)
}

func TestAMatrixWithoutAnAnswerIsNamed(t *testing.T) {
	for d := range inexactTypes {
		for _, n := range []int{2, 40, 520} {
			if n > 100 && !onGPU() {
				continue
			}
			var eye, ones T
			for want, f := range map[string]func(){
				"tensor.Solve: the matrix is singular":                                               func() { ones.Solve(eye) },
				"tensor.Solve: the matrix is singular (number 1 of the 3 in its batch, from 0)":      func() { tensor.Stack(0, eye, ones, ones).Solve(eye) },
				"tensor.Cholesky: the matrix is not positive definite":                               func() { ones.Cholesky() },
				"tensor.Cholesky: the matrix is not positive definite (number 2 of the 3 in its bat": func() { tensor.Stack(0, eye, eye, eye.Neg()).Cholesky() },
				"tensor.Cholesky: the matrix is not positive definite (number 1 of the 2 in its bat": func() { tensor.Stack(0, eye.Div(0), eye.Neg()).Cholesky() },
				"tensor.QR: the matrix has dependent columns, and so no gradient": func() {
					gradientOf(func(x T) T { q, _ := x.QR(); return q.Abs().Sum() }, eye.Mul(0))
				},
			} {
				assertReleasesEverything(t, func() {
					eye, ones = d.Eye(n), d.Ones(n, n)
					if err := panicOf(f); err == nil || !strings.HasPrefix(err.Error(), want) {
						t.Errorf("%v of side %d gave %v, want %q", d, n, err, want)
					}
				})
			}
		}
	}
}

func TestFaultsFarIntoALargeBatchAreFound(t *testing.T) {
	const batch, notFinite, broken = 70000, 66000, 69000 // a GPU takes two passes
	at := tensor.Arange(batch).Reshape(batch, 1, 1)
	a := tensor.Where(at.Equal(notFinite), math.NaN(), tensor.Eye(2))
	if got := a.Cholesky().IsNaN().Nonzero().SliceAxis(1, tensor.At(0)).Ints(); !slices.Equal(got, slices.Repeat([]int{notFinite}, 4)) {
		t.Errorf("the NaNs are in matrices %v", got)
	}
	if err := panicOf(func() { tensor.Where(at.GreaterEqual(broken), 0, a).Cholesky() }); err == nil || !strings.Contains(err.Error(), fmt.Sprint("number ", broken)) {
		t.Errorf("got %v", err)
	}
}

func TestFactorisationsCheckTheirShapes(t *testing.T) {
	wide := tensor.Ones(2, 3)
	for want, f := range map[string]func(){
		"Eigh: Float32[2 3] is not square":                func() { wide.Eigh() },
		"Cholesky: Float32[2 3] is not square":            func() { wide.Cholesky() },
		"QR: Float32[3] is not a matrix":                  func() { tensor.Ones(3).QR() },
		"Lstsq: cannot solve Float32[2 3] for Float32[3]": func() { wide.Lstsq(tensor.Ones(3)) },
		"Lstsq: cannot solve Float32[2 3] for Float32[]":  func() { wide.Lstsq(tensor.Ones()) },
		"one is a host copy":                              func() { wide.CPU().Lstsq(wide) },
	} {
		if err := panicOf(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSystemsBroadcastAndTakeIntegersAndHostCopies(t *testing.T) {
	a, b := tensor.FromSlice([]int{1, 0, 0, 2, 2, 0, 0, 4}, 2, 2, 2), tensor.FromSlice([]int{2, 4})
	want := array{[]int{2, 2}, []complex128{2, 2, 1, 1}}
	for _, x := range []T{a.Solve(b), a.Lstsq(b), a.CPU().Solve(b.CPU()).GPU(), a.CPU().Lstsq(b.CPU()).GPU()} {
		assertClose(t, x, want, 1e-6)
	}
	assertClose(t, tensor.Ones(1, 2).CPU().Lstsq(tensor.Ones(1).CPU()).GPU(), array{[]int{2}, []complex128{0.5, 0.5}}, 1e-6)
}

func TestSystemsThatShareAMatrixFactoriseItOnce(t *testing.T) {
	c := trial{t, tensor.Complex128, []int{1}, 40, 40, 1e-12, rand.New(rand.NewPCG(7, 8))}
	a := c.draw(40, 40)
	c.batch = []int{20, 25}
	b := c.draw(40, 2)
	copies := mapped(c.batch, 40, 40, func(_, i, j int) complex128 { return a.element(0, i, j) })
	for name, solve := range map[string]func(a, b T) T{"Solve": T.Solve, "Lstsq": T.Lstsq} {
		var x array
		peak := peakOf(t, func() { x = read(solve(a.tensor(c.d), b.tensor(c.d))) })
		c.assertEqual(name, copies.product(x), b)
		if !onGPU() && peak > int64(len(copies.data)*16/2) { // a library's work area may be larger
			t.Errorf("%s took %d bytes", name, peak)
		}
		assertGradients(t, ofOne(func(x T) T { return solve(x.Slice(tensor.At(0)).Add(tensor.Eye(3).Mul(3)), x) }), wave(true, 2, 3, 3))
	}
}

func TestGradientsOfFactorisations(t *testing.T) {
	gram := func(x T) T { return x.MatMul(x.Conj().Transpose(-2, -1)).Add(tensor.Eye(3)) }
	qr := func(x T) T { q, r := x.QR(); return tensor.Cat(0, q.Flatten(), r.Flatten()) }
	lstsq := func(x T) T { return x.Lstsq(x.Slice(tensor.Ellipsis, tensor.Span(0, 2)).Cos()) }
	for name, f := range map[string]unary{
		"Eigh": func(x T) T {
			values, vectors := gram(x).Eigh()
			return vectors.Mul(values.Log()).MatMul(vectors.Conj().Transpose(0, 1))
		},
		"Cholesky": func(x T) T { return gram(x).Cholesky() },
		"WideQR":   qr, "TallQR": func(x T) T { return qr(x.Reshape(2, 3, 2)) },
		"WideLstsq": lstsq, "TallLstsq": func(x T) T { return lstsq(x.Reshape(2, 3, 2)) },
		"DeficientLstsq": func(x T) T {
			return lstsq(x.Slice(tensor.All, tensor.Span(0, 2)).MatMul(x.Slice(tensor.From(1), tensor.From(1))))
		},
		"SecondOrder": func(x T) T {
			return gradientOf(func(y T) T { return projected(gram(y).Cholesky().MatMul(thresholdedSVD(y))) }, x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			assertGradients(t, ofOne(f), wave(false, 3, 4))
			assertGradients(t, ofOne(f), wave(true, 3, 4))
		})
	}
}

func TestValuesHaveAGradientWhereVectorsAreNotUnique(t *testing.T) {
	eye := tensor.Float64.Eye(4, 3)
	assertClose(t, gradientOf(func(x T) T { _, s, _ := x.SVD(); return s.Sum() }, eye), read(eye), 1e-12)
	eye = tensor.Float64.Eye(3)
	assertClose(t, gradientOf(func(x T) T { values, _ := x.Eigh(); return values.Sum() }, eye), read(eye), 1e-12)
}

func TestEstimatesOfFactorisationsAreTheirPeaks(t *testing.T) {
	for name, method := range allMethods {
		for _, shape := range [][]int{{64, 64}, {100, 8, 8}} {
			work := func() T { return method(tensor.Eye(shape[1]).Broadcast(shape...).Add(0.01))[0] }
			var estimated int64
			peakOf(t, func() { estimated = tensor.Estimate(work).Peak - gpumem.Allocated() })
			if peak := peakOf(t, func() { tensor.Scope(work).Float64s() }); peak != estimated {
				t.Errorf("%s of %v takes %d bytes, and is estimated at %d", name, shape, peak, estimated)
			}
		}
	}
}
