package tensor_test

import (
	"errors"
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

type (
	unary  = func(x T) T
	binary = func(x, y T) T
)

// projected makes a loss of any result, with weights that tell its elements and their parts apart.
func projected(y T) T { return y.Mul(wave(true, y.Shape()...).tensor(tensor.Complex128)).Real().Sum() }

// assertGradients compares ValueAndGrad with central differences in each real and imaginary part.
func assertGradients(t fataler, f func(...T) T, inputs ...array) {
	t.Helper()
	tensors := func() (all []T) {
		for _, input := range inputs {
			x := input.tensor(tensor.Complex128)
			if !slices.ContainsFunc(input.data, func(z complex128) bool { return imag(z) != 0 }) {
				x = x.Real()
			}
			all = append(all, x)
		}
		return all
	}
	loss := func(p ...T) T { return projected(f(p...)) }
	tensor.Scope(func() T {
		parameters := tensors()
		_, gradients := tensor.ValueAndGrad(loss, parameters...)
		_, replayed := tensor.ValueAndGrad(func(p ...T) T { return tensor.Checkpoint(func() T { return loss(p...) }) }, parameters...)
		for i, input := range inputs {
			if gradients[i].DType() != parameters[i].DType() {
				t.Fatalf("a %v parameter has a %v gradient", parameters[i].DType(), gradients[i].DType())
			}
			want := array{input.shape, make([]complex128, len(input.data))}
			for j, z := range input.data {
				for _, direction := range []complex128{1, 1i}[:1+int(min(math.Ceil(math.Abs(imag(z))), 1))] {
					const step = 1e-6
					at := func(offset complex128) (value float64) {
						input.data[j] = z + offset
						tensor.Scope(func() T { value = loss(tensors()...).Item(); return nil })
						return value
					}
					want.data[j] += direction * complex((at(step*direction)-at(-step*direction))/(2*step), 0)
				}
				input.data[j] = z
			}
			assertClose(t, gradients[i], want, 1e-6)
			assertClose(t, replayed[i], want, 1e-6)
		}
		return nil
	})
}

func ofOne(f unary) func(...T) T  { return func(p ...T) T { return f(p[0]) } }
func ofTwo(f binary) func(...T) T { return func(p ...T) T { return f(p[0], p[1]) } }

// other is a wave that differs from wave's.
func other(isComplex bool, shape ...int) array {
	a := wave(isComplex, shape...)
	for i, z := range a.data {
		a.data[i] = cmplx.Cos(3*z+1) + 0.1
	}
	return a
}

func thresholdedSVD(x T) T {
	u, s, vh := x.SVD()
	return u.Mul(s.SoftThreshold(0.1).Unsqueeze(-2)).MatMul(vh)
}

func TestGradientsOfFunctionsOfOneTensor(t *testing.T) {
	index := func(positions []int, shape ...int) T { return tensor.FromSlice(positions, shape...) }
	anyType := map[string]unary{
		"Neg": T.Neg, "Abs": T.Abs, "Sign": T.Sign, "Square": T.Square, "Reciprocal": T.Reciprocal, "Exp": T.Exp,
		"Sin": T.Sin, "Cos": T.Cos, "Tan": T.Tan, "Asin": T.Asin, "Acos": T.Acos, "Atan": T.Atan,
		"Sinh": T.Sinh, "Cosh": T.Cosh, "Tanh": T.Tanh, "Conj": T.Conj, "Real": T.Real, "Imag": T.Imag, "Angle": T.Angle,
		"Sqrt":          func(x T) T { return x.Add(2).Sqrt() },
		"Log":           func(x T) T { return x.Add(2).Log() },
		"Pow":           func(x T) T { return x.Add(2).Pow(1.7) },
		"SoftThreshold": func(x T) T { return x.SoftThreshold(0.6) },
		"To":            func(x T) T { return x.To(tensor.Complex128) },
		"CPU":           func(x T) T { return x.CPU().Exp().GPU() },
		"Sum":           func(x T) T { return x.Sum(0).Square() },
		"Mean":          func(x T) T { return x.MeanKeep(1).Mul(x) },
		"Var":           func(x T) T { return x.Var(0) },
		"Std":           func(x T) T { return x.Std() },
		"Norm":          func(x T) T { return x.Norm(1) },
		"VectorNorm":    func(x T) T { return x.VectorNorm(1).Add(x.VectorNorm(3, 0)).Add(x.VectorNorm(math.Inf(1))) },
		"CumSum":        func(x T) T { return x.Flatten().CumSum(0) },
		"Diff":          func(x T) T { return x.Diff(1) },
		"PadConstant":   func(x T) T { return x.PadConstant(x.Sum(), 1) },
		"PadTo":         func(x T) T { return x.PadTo(6, 7).IFFTShift().CropTo(5, 3) },
		"Resize":        func(x T) T { return x.Resize(5, 3) },
		"IndexSelect":   func(x T) T { return x.IndexSelect(1, index([]int{3, -1, 0})) },
		"Gather":        func(x T) T { return x.Gather(0, index([]int{2, 2, 0, 1}, 2, 2)) },
		"IndexAdd":      func(x T) T { return x.IndexAdd(0, index([]int{1, 1, 0}), x.Square()) },
		"FFT":           func(x T) T { return x.FFT(tensor.FFTAxes(0), tensor.FFTSize(5)) },
		"IFFT2":         func(x T) T { return x.IFFT2(tensor.NormOrtho) },
		"Solve":         func(x T) T { return x.Slice(tensor.All, tensor.From(1)).Add(tensor.Eye(3).Mul(2)).Solve(x) },
		"SVD":           thresholdedSVD,
		"TallSVD":       func(x T) T { return thresholdedSVD(x.Reshape(2, 3, 2)) },
		"Meshgrid":      func(x T) T { return tensor.Stack(0, tensor.Meshgrid(x.Sum(0), x.Sum(1))...) },
	}
	onlyReal := map[string]unary{
		"Expm1": T.Expm1, "Log1p": T.Log1p, "Sigmoid": T.Sigmoid, "Erf": T.Erf, "Floor": T.Floor,
		"Log2":   func(x T) T { return x.Abs().Log2() },
		"Log10":  func(x T) T { return x.Abs().Log10() },
		"Max":    func(x T) T { return x.Mul(3).Max(0) },
		"Min":    func(x T) T { return x.MinKeep().Mul(x) },
		"Clamp":  func(x T) T { return x.Clamp(-0.5, nil).Clamp(nil, 0.7) },
		"RFFT2":  func(x T) T { return x.RFFT2() },
		"RFFT":   func(x T) T { return x.RFFT(tensor.FFTAxes(0)) },
		"IRFFT2": func(x T) T { return x.RFFT2().Square().IRFFT2(3, 4) },
		"IRFFT":  func(x T) T { return x.Transpose(0, 1).RFFT().Square().IRFFT(3) },
	}
	for name, f := range anyType {
		t.Run(name, func(t *testing.T) {
			assertGradients(t, ofOne(f), wave(false, 3, 4).times(0.9))
			assertGradients(t, ofOne(f), wave(true, 3, 4))
		})
	}
	for name, f := range onlyReal {
		t.Run(name, func(t *testing.T) { assertGradients(t, ofOne(f), wave(false, 3, 4).times(0.9)) })
	}
}

func TestGradientsOfFunctionsOfTwoTensors(t *testing.T) {
	anyType := map[string]binary{
		"Add":       func(x, y T) T { return x.Add(y) },
		"Sub":       func(x, y T) T { return x.Sub(y) },
		"Mul":       func(x, y T) T { return x.Mul(y) },
		"Div":       func(x, y T) T { return x.Div(y) },
		"Pow":       func(x, y T) T { return x.Add(2).Pow(y) },
		"Where":     func(x, y T) T { return tensor.Where(x.Abs().Less(0.7), x, y) },
		"VDot":      func(x, y T) T { return x.VDot(y, 1) },
		"Cat":       func(x, y T) T { return tensor.Cat(0, x, y.Unsqueeze(0), x.Square()) },
		"MatMul":    func(x, y T) T { return x.MatMul(y) },
		"Gram":      func(x, y T) T { return x.Mul(y).MatMul(x.Transpose(0, 1)) },
		"Batched":   func(x, y T) T { return x.Reshape(3, 2, 2).Transpose(1, 2).MatMul(x.Mul(y).Reshape(3, 2, 2)) },
		"WithSlice": func(x, y T) T { return x.Add(y).WithSlice(y, tensor.All.Step(-2)) },
	}
	onlyReal := map[string]binary{
		"Maximum":       func(x, y T) T { return x.Maximum(y) },
		"Minimum":       func(x, y T) T { return x.Minimum(y) },
		"Clamp":         func(x, y T) T { return x.Clamp(y.Sub(0.2), y.Square()) },
		"SoftThreshold": func(x, y T) T { return x.SoftThreshold(y.Abs()) },
		"Atan2":         func(x, y T) T { return x.Atan2(y) },
		"Hypot":         func(x, y T) T { return x.Hypot(y) },
		"Mod":           func(x, y T) T { return x.Mul(3).Mod(y) },
		"Complex":       func(x, y T) T { return tensor.Complex(x, y) },
		"Polar":         func(x, y T) T { return tensor.Polar(x, y) },
	}
	for name, f := range anyType {
		t.Run(name, func(t *testing.T) {
			for _, complexity := range [][2]bool{{false, false}, {true, true}, {false, true}, {true, false}} {
				assertGradients(t, ofTwo(f), wave(complexity[0], 3, 4), other(complexity[1], 4))
			}
		})
	}
	for name, f := range onlyReal {
		t.Run(name, func(t *testing.T) { assertGradients(t, ofTwo(f), wave(false, 3, 4), other(false, 4)) })
	}
}

// A view is linear, so its gradient is right if ⟨view(x), w⟩ = ⟨x, gradient⟩ for an unrelated x.
func TestTheGradientOfAnyChainOfViewsIsItsAdjoint(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		shape := []int{1 + r.IntN(5), 1 + r.IntN(5), 1 + r.IntN(5)}[r.IntN(3):]
		tensor.Scope(func() T {
			var steps []unary
			y := tensor.Float64.Zeros(shape...)
			for range 1 + r.IntN(3) {
				if y.NDim() > 0 && y.Size() > 0 {
					steps = append(steps, drawView(r, y.Shape()))
					y = steps[len(steps)-1](y)
				}
			}
			loss := func(p ...T) T {
				for _, step := range steps {
					p[0] = step(p[0])
				}
				return projected(p[0])
			}
			_, gradients := tensor.ValueAndGrad(loss, tensor.Float64.Zeros(shape...))
			x := other(false, shape...).tensor(tensor.Float64)
			if got, want := x.Dot(gradients[0]).Item(), loss(x).Item(); math.Abs(got-want) > 1e-9 {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
			return nil
		})
	}
}

func drawView(r *rand.Rand, shape []int) unary {
	axis, a, b := r.IntN(len(shape)), r.IntN(15)-7, r.IntN(15)-7
	n, before, after, step := shape[axis], max(a, -a), max(b, -b), []int{-3, -2, -1, 1, 2, 3}[r.IntN(6)]
	slice := func(index tensor.Index) unary {
		return func(x T) T { return x.Slice(append(slices.Repeat([]tensor.Index{tensor.All}, axis), index)...) }
	}
	views := []unary{
		slice(tensor.Span(a, b).Step(step)), slice(tensor.From(a).Step(step)), slice(tensor.At(a % n)),
		func(x T) T { return x.Roll(a, axis) },
		func(x T) T { return x.Flip(axis) },
		func(x T) T { return x.Transpose(0, axis) },
		func(x T) T {
			return x.Unsqueeze(axis).Broadcast(slices.Concat([]int{2}, shape[:axis], []int{3}, shape[axis:])...)
		},
		func(x T) T { return x.PadAxis(axis, before, after) },
		func(x T) T { return x.PadAxis(axis, before, after, tensor.PadCircular) },
		func(x T) T { return x.PadAxis(axis, before, after, tensor.PadReflect) },
		func(x T) T { return x.PadAxis(axis, before, after, tensor.PadSymmetric) },
		func(x T) T { return x.Pad(tensor.PadReplicate, before%3) },
	}
	return views[r.IntN(len(views))]
}

func TestOnlyTheParametersVary(t *testing.T) {
	x := tensor.FromSlice([]float32{1, 2})
	value, gradients := tensor.ValueAndGrad(func(p ...T) T { return p[0].Mul(x).Add(p[1].Mul(p[1].Detach()).Mul(10)).Sum() }, x, x, x)
	assertValues(t, value, tensor.Float32, 55)
	assertValues(t, gradients[0], tensor.Float32, 1, 2)
	assertValues(t, gradients[1], tensor.Float32, 10, 20)
	assertValues(t, gradients[2], tensor.Float32, 0, 0)
}

func TestGradientsAtKinksArePyTorchs(t *testing.T) {
	for name, c := range map[string]struct {
		f    unary
		want float64
	}{
		"Abs": {T.Abs, 0}, "Norm": {func(x T) T { return x.Norm() }, 0}, "Std": {func(x T) T { return x.Std() }, 0},
		"Max": {func(x T) T { return x.Max() }, 0.5}, "Maximum": {func(x T) T { return x.Maximum(0) }, 0.5},
		"Clamp": {func(x T) T { return x.Clamp(0, nil) }, 1}, "Pow": {func(x T) T { return x.Pow(0) }, 0},
		"Angle": {func(x T) T { return x.Mul(1i).Angle() }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			_, gradients := tensor.ValueAndGrad(func(p ...T) T { return c.f(p[0]).Sum() }, tensor.Zeros(2))
			assertValues(t, gradients[0], tensor.Float32, c.want, c.want)
		})
	}
}

func TestNestedCallsGiveSecondDerivatives(t *testing.T) {
	descend := func(x, step T) T {
		for range 2 {
			_, gradients := tensor.ValueAndGrad(func(p ...T) T {
				return tensor.Checkpoint(func() T { return p[0].FFT().Abs().Pow(3).Mul(step).Sum() })
			}, x)
			x = x.Sub(gradients[0].Mul(0.01))
		}
		return x
	}
	assertGradients(t, ofTwo(descend), wave(false, 4), other(false))
}

func TestValueAndGradRefusesWhatHasNoGradient(t *testing.T) {
	for want, f := range map[string]func(){
		"parameter 0 is Int64[3]": func() { tensor.ValueAndGrad(ofOne(T.Exp), tensor.Arange(3)) },
		"gave Float32[3]":         func() { tensor.ValueAndGrad(ofOne(T.Exp), tensor.Ones(3)) },
		"gave Complex64[]":        func() { tensor.ValueAndGrad(ofOne(T.Exp), tensor.Complex64.Ones()) },
		"the function gave nil":   func() { tensor.ValueAndGrad(func(...T) T { return nil }) },
	} {
		if err := panicOf(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// unrolled is a solver of 100 iterations, in groups of ten, with a step size to learn.
func unrolled(b, step T, group func(func() T) T) T {
	x := b
	for range 10 {
		x = group(func() T {
			for range 10 {
				x = tensor.Scope(func() T { return x.Sub(x.RFFT2().Mul(0.5).IRFFT2(256, 256).Sub(b).Mul(step)).Tanh() })
				x.Float32s() // as a loop in a cell computes each iteration
			}
			return x
		})
	}
	return x.Square().Mean()
}

func TestTheTapeIsGoneAfterAPanic(t *testing.T) {
	assertReleasesEverything(t, func() {
		for _, group := range []func(func() T) T{tensor.Scope, tensor.Checkpoint} {
			err := panicOf(func() {
				tensor.ValueAndGrad(func(p ...T) T {
					unrolled(tensor.Rand(256, 256), p[0], group).Item()
					panic(gpumem.ErrOutOfMemory)
				}, tensor.Full(0.1))
			})
			if err == nil {
				t.Error("the panic was lost")
			}
		}
	})
}

func TestCheckpointsTakeAQuarterOfTheMemory(t *testing.T) {
	var gradients []float64
	peakWith := func(group func(func() T) T) int64 {
		return peakOf(t, func() {
			tensor.Seed(1)
			b := tensor.Rand(256, 256)
			b.Float64s()
			_, g := tensor.ValueAndGrad(func(p ...T) T { return unrolled(b, p[0], group) }, tensor.Full(0.1))
			gradients = append(gradients, g[0].Item())
		})
	}
	whole := peakWith(tensor.Scope)
	checkpointed := peakWith(func(f func() T) T { return tensor.Scope(func() T { return tensor.Checkpoint(f) }) })
	if 4*checkpointed > whole || math.Abs(gradients[0]/gradients[1]-1) > 1e-4 {
		t.Errorf("peaks of %d and %d bytes, and gradients %v", whole, checkpointed, gradients)
	}
}

func TestABackwardPassLooksForInterruptsAsItGoes(t *testing.T) {
	assertReleasesEverything(t, func() {
		pool, _ := engine.OpenPool(nil)
		var allocated []int64
		defer pool.OnPoll(nil)
		pool.OnPoll(func() {
			stats, _ := engine.Current().Stats()
			if allocated = append(allocated, stats.Allocated); len(allocated) == 200 {
				panic(errors.New("interrupted"))
			}
		})
		err := panicOf(func() {
			// In double precision, each transform is a flush of its own on any device.
			tensor.ValueAndGrad(func(p ...T) T { return unrolled(tensor.Float64.Rand(256, 256), p[0], tensor.Scope) }, tensor.Full(0.1))
		})
		if err == nil || allocated[199] > allocated[0]/2 {
			t.Errorf("got %v, with these bytes allocated: %v", err, allocated)
		}
	})
}
