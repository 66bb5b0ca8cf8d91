package tensor_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gokernel/tensor"
)

func gradientOf(f unary, x T) T {
	_, gradients := tensor.ValueAndGrad(ofOne(f), x)
	return gradients[0]
}

func TestAZeroGradientStaysZero(t *testing.T) {
	functions := map[string]unary{
		"Sqrt": T.Sqrt, "Log": T.Log, "Exp": T.Exp, "Reciprocal": T.Reciprocal, "Square": T.Square, "Abs": T.Abs, "Sign": T.Sign,
		"Sin": T.Sin, "Cos": T.Cos, "Tan": T.Tan, "Asin": T.Asin, "Acos": T.Acos, "Atan": T.Atan,
		"Sinh": T.Sinh, "Cosh": T.Cosh, "Tanh": T.Tanh, "Angle": T.Angle,
		"Pow":           func(x T) T { return x.Pow(x.Sub(0.5)) },
		"Div":           func(x T) T { return x.Div(x) },
		"SoftThreshold": func(x T) T { return x.SoftThreshold(x.Abs()) },
		"Norm":          func(x T) T { return x.Unsqueeze(1).Norm(1) },
		"VectorNorm":    func(x T) T { return x.Unsqueeze(1).VectorNorm(0.5, 1).Add(x.Unsqueeze(1).VectorNorm(9, 1)) },
		"Var":           func(x T) T { return tensor.Stack(1, x, x.Neg()).Var(1) },
		"Std":           func(x T) T { return tensor.Stack(1, x, x.Neg()).Std(1) },
		"Mean":          func(x T) T { return x.Unsqueeze(1).Mean(1) },
	}
	for name, f := range map[string]unary{
		"Expm1": T.Expm1, "Log1p": T.Log1p, "Log2": T.Log2, "Log10": T.Log10, "Erf": T.Erf, "Sigmoid": T.Sigmoid,
		"Hypot": func(x T) T { return x.Hypot(x) },
		"Atan2": func(x T) T { return x.Atan2(x) },
		"Mod":   func(x T) T { return x.Mod(x) },
		"Polar": func(x T) T { return tensor.Polar(x, x) },
		"Max":   func(x T) T { return x.Unsqueeze(1).Max(1) },
	} {
		functions[name] = func(x T) T { return f(x.Real()) }
	}
	// Enough for both the vector and the scalar loops of the CPU.
	points := slices.Repeat([]float64{0, 1, -1, 1e30, math.Inf(1), math.Inf(-1), math.NaN()}, 3)
	for name, f := range functions {
		for d := range inexactTypes {
			x := tensor.FromSlice(points).To(d)
			masked := func(x T) T { return tensor.Where(tensor.Zeros(len(points)), f(x), x).Real().Sum() }
			if got := gradientOf(masked, x).Complex128s(); slices.ContainsFunc(got, func(z complex128) bool { return z != 1 }) {
				t.Errorf("%s of %v: got %v, want ones", name, d, got)
			}
		}
	}
}

func TestGradientsOfMaskedAndProjectedValues(t *testing.T) {
	x := tensor.FromSlice([]float32{-1, 0, 4})
	root := func(x T) T { return tensor.Where(x.Greater(0), x.Sqrt(), 0).Sum() }
	assertValues(t, gradientOf(root, x), tensor.Float32, 0, 0, 0.25)
	assertValues(t, gradientOf(func(p T) T { return tensor.Where(x.Equal(0), 0, p.Div(x)).Sum() }, x), tensor.Float32, -1, 0, 0.25)
	project := func(p T) T { return p.Div(p.Square().Sum().Sqrt().Maximum(1)).Sum() }
	assertValues(t, gradientOf(project, tensor.Zeros(2)), tensor.Float32, 1, 1)
	// A gradient that is not zero still shows that there is no derivative.
	assertValues(t, gradientOf(func(x T) T { return x.Sqrt().Sum() }, x), tensor.Float32, math.NaN(), math.Inf(1), 0.25)

	second := func(f unary) T { return gradientOf(func(x T) T { return gradientOf(f, x).Sum() }, x) }
	assertValues(t, second(root), tensor.Float32, 0, 0, -1.0/32)
	assertValues(t, second(func(x T) T { return tensor.Where(x.Greater(0), x.Mul(x.Log()), 0).Sum() }), tensor.Float32, 0, 0, 0.25)
	// At 0 the gradient of the square is zero by chance, and still varies.
	assertValues(t, second(func(x T) T { return x.Mul(3).Square().Sum() }), tensor.Float32, 18, 18, 18)
}

func TestReductionsFitWhereTheirAnswersDo(t *testing.T) {
	for d, tolerance := range inexactTypes {
		sizes := []float64{1, 8e37, 1e25, 1e-25, 1e-37}
		if tolerance < 1e-9 {
			sizes = []float64{1, 4e307, 1e200, 1e154, 1e-154, 1e-160, 1e-200, 1e-307}
		}
		phase := complex(1, 0)
		if d.IsComplex() {
			phase = 0.6 + 0.8i
		}
		for _, size := range sizes {
			s := complex(size, 0)
			of := func(repeats int, elements ...complex128) T {
				return tensor.FromSlice(slices.Repeat(elements, repeats)).To(d)
			}
			pair, many := of(1, 2.4*phase*s, -3.2*phase*s), of(2500, phase*s, 3*phase*s)
			for name, c := range map[string]struct {
				got  T
				want complex128
			}{
				"Abs":              {pair.Abs().Max(), 3.2 * s},
				"Norm":             {pair.Norm(), 4 * s},
				"Norm's gradient":  {gradientOf(func(x T) T { return x.Norm() }, pair), 0.6 * phase},
				"VectorNorm":       {pair.VectorNorm(20), complex(3.2*math.Pow(1+math.Pow(0.75, 20), 0.05), 0) * s},
				"VectorNorm below": {pair.VectorNorm(-20), complex(2.4*math.Pow(1+math.Pow(0.75, 20), -0.05), 0) * s},
				"Mean":             {many.Mean(), 2 * phase * s},
				"Mean of an axis":  {many.Reshape(2, -1).Mean(0), phase * s},
				"Mean's gradient":  {gradientOf(func(x T) T { return x.Mean().Real() }, many), 1.0 / 5000},
				"Std":              {many.Std(), s},
				"Std's gradient":   {gradientOf(func(x T) T { return x.Std() }, many), -phase / 5000},
			} {
				if got := c.got.Complex128s()[0]; !(cmplx.Abs(got-c.want) <= tolerance*cmplx.Abs(c.want)) {
					t.Errorf("%s of %v at %g: got %v, want %v", name, d, size, got, c.want)
				}
			}
		}
	}
	assertValues(t, tensor.Float64.Full(5e-324, 1000).Mean(), tensor.Float64, 5e-324)
	assertValues(t, tensor.Float64.Full(5e-324, 4).Norm(), tensor.Float64, 1e-323)
	assertValues(t, tensor.Float64.Full(math.MaxFloat64, 4).Mean(), tensor.Float64, math.MaxFloat64)
	assertValues(t, tensor.FromSlice([]float64{0x1p512, -0x1p512, 0, 0}).Var(), tensor.Float64, 0x1p1023)
	rows := tensor.FromSlice([]float64{3 * 0x1p700, 4 * 0x1p700, 3, 4, 3 * 0x1p-700, 4 * 0x1p-700, 0, 0, math.Inf(-1), 1, math.NaN(), 1}, 6, 2)
	assertValues(t, rows.Norm(1), tensor.Float64, 5*0x1p700, 5, 5*0x1p-700, 0, math.Inf(1), math.NaN())
}

func TestPoissonIsRightAtAnyRate(t *testing.T) {
	const n = 40000
	tensor.Seed(1)
	for _, rate := range []float64{30.5, 9e5, 1e6 + 0.5, 1e13, 1e16, 1e22, 1e29} {
		z := tensor.Float64.Poisson(rate, n).Sub(rate).Div(math.Sqrt(rate))
		mean, variance, fourth := z.Mean().Item(), z.Var().Item(), z.Pow(4).Mean().Item()
		if !(math.Abs(mean) < 0.025 && math.Abs(variance-1) < 0.04 && math.Abs(fourth-3) < 0.3) {
			t.Errorf("at %g the standardised moments are %v, %v and %v", rate, mean, variance, fourth)
		}
	}
	assertValues(t, tensor.Float64.Poisson(1e300), tensor.Float64, 1e300)
}

func TestPoissonRefusesWhatAnIntegerCannotHold(t *testing.T) {
	for want, f := range map[string]func(){
		"out of range for Uint8":  func() { tensor.Uint8.Poisson(250, 1000) },
		"out of range for Uint16": func() { tensor.Uint16.Poisson(tensor.FromSlice([]float32{1, 7e4})) },
		"out of range for Int64":  func() { tensor.Int64.Poisson(1e19) },
		"the mean -1 has no":      func() { tensor.Int32.Poisson(tensor.Full(-1, 2)) },
		"the mean NaN has no":     func() { tensor.Int32.Poisson(math.NaN()) },
	} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	estimated := func() T { return tensor.Uint16.Poisson(tensor.Rand(3)).Add(tensor.Uint8.Poisson(170, 3)) }
	if err := panicOf(func() { tensor.Estimate(estimated) }); err != nil {
		t.Errorf("an estimate, which knows no means, gave %v", err)
	}
	tensor.Seed(1)
	if mean := tensor.Uint8.Poisson(170, 1000).Mean().Item(); math.Abs(mean-170) > 2 {
		t.Errorf("counts that fit have the mean %v", mean)
	}
}
