package tensor_test

import (
	"fmt"
	"math/cmplx"
	"slices"
	"strings"
	"sync"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

func flush(t *testing.T) {
	t.Helper()
	if err := engine.Flush(); err != nil {
		t.Fatal(err)
	}
}

func TestAdjointsPassTheirOwnDotTest(t *testing.T) {
	mask, grid := other(true, 4, 6).tensor(tensor.Complex128), other(false, 3, 5, 2).tensor(tensor.Float64)
	linear := map[string]unary{
		"identity": func(x T) T { return x },
		"zero":     tensor.ZerosLike,
		"MRI":      func(x T) T { return x.Mul(mask.Exp()).FFT2().Slice(tensor.All.Step(2)) },
		"twice":    func(x T) T { return x.Roll(1, 0).Sub(x).Add(x.Mean()) },
		"matrix":   func(x T) T { return x.MatMul(mask.Transpose(0, 1)).CumSum(0) },
		"solve":    func(x T) T { return mask.Slice(tensor.All, tensor.From(2)).Add(tensor.Eye(4)).Solve(x) },
		"sample":   func(x T) T { return x.Pad(tensor.PadSymmetric, 7).GridSample(grid).Sum(0) },
		"shrink":   func(x T) T { return x.ResizeWith([]int{3, 2}, tensor.Antialias) },
		"host":     func(x T) T { return x.CPU().Mul(2) },
		"gradient": func(x T) T {
			_, g := tensor.ValueAndGrad(func(p ...T) T { return p[0].GridSample(grid).Norm().Square() }, x)
			return g[0]
		},
		"adjoint": func(x T) T { return tensor.Adjoint(func(x T) T { return x.CumSum(1) }, x)(x) },
		"loop": func(x T) T {
			for range 3 {
				x = tensor.Checkpoint(func() T { return x.Add(x.Roll(1, 1).Mul(mask)) })
				x.Real().Sum().Item()
			}
			return x
		},
	}
	for name, f := range linear {
		for _, d := range []tensor.DType{tensor.Float64, tensor.Complex128} {
			t.Run(fmt.Sprint(name, d), func(t *testing.T) {
				x := wave(d.IsComplex(), 4, 6).tensor(d)
				adjoint, image := tensor.Adjoint(f, x), f(x)
				for _, y := range []T{image.Add(1), image.Cos()} {
					back := adjoint(y)
					left, right := image.VDot(y).Complex128s()[0], x.VDot(back).Complex128s()[0]
					if !d.IsComplex() {
						left = complex(real(left), 0)
					}
					if back.DType() != d || cmplx.Abs(left-right) > 1e-10*(1+cmplx.Abs(left)) {
						t.Errorf("⟨Ax, y⟩ is %v, and ⟨x, Aᴴy⟩ is %v in %v", left, right, back.DType())
					}
				}
			})
		}
	}
}

func TestAdjointRefusesWhatIsNotLinear(t *testing.T) {
	x := tensor.Zeros(32, 32)
	for name, f := range map[string]unary{
		"Abs": T.Abs, "Square": T.Square, "Sin": T.Sin, "Detach": T.Detach, "Round": T.Round, "constant": tensor.OnesLike,
		"offset":         func(x T) T { return x.Add(1e-4) },
		"wide limit":     func(x T) T { return x.Clamp(-255, 255) },
		"positive":       func(x T) T { return tensor.Where(x.Greater(0), x, 0) },
		"one pixel":      func(x T) T { return x.WithSlice(1, tensor.At(3), tensor.At(3)) },
		"noise":          func(x T) T { return x.Mul(tensor.RandLike(x)) },
		"normalised":     func(x T) T { return x.Div(x.Norm().Item()) },
		"magnitude":      func(x T) T { return x.FFT2().Abs() },
		"a sum's size":   func(x T) T { return x.Sum().Abs() },
		"a row's size":   func(x T) T { return x.Slice(tensor.At(1)).Sum().Abs() },
		"a pixel's sign": func(x T) T { return x.Mul(x.Slice(tensor.At(0), tensor.At(0)).Sign()) },
		"NaN":            func(x T) T { return x.Div(tensor.ZerosLike(x)) },
	} {
		assertReleasesEverything(t, func() {
			if err := panicOf(func() { tensor.Adjoint(f, x) }); err == nil || !strings.Contains(err.Error(), "not linear") {
				t.Errorf("%s gave %v", name, err)
			}
		})
	}
}

func TestAnAdjointNeitherCallsNorKeepsTheForwardPass(t *testing.T) {
	calls, state := 0, tensor.RNGState().Ints()
	var adjoint unary
	assertReleasesEverything(t, func() {
		adjoint = tensor.Adjoint(func(x T) T { calls++; return x.FFT2().Mul(2).IFFT2().Real() }, tensor.Zeros(256, 256))
	})
	made := calls
	peak := peakOf(t, func() {
		for range 3 {
			tensor.Scope(func() T { assertValues(t, adjoint(tensor.Ones(256, 256)).Mean(), tensor.Float32, 2); return nil })
		}
	})
	if calls != made || peak > mib+mib/8 || !slices.Equal(state, tensor.RNGState().Ints()) {
		t.Errorf("%d more calls, a peak of %d, or the random state has changed", calls-made, peak)
	}
}

func TestAnAdjointKeepsItsConstantsUntilItIsUnreachable(t *testing.T) {
	gpumem.EmptyCache()
	before := gpumem.Allocated()
	var adjoint unary
	tensor.Scope(func() T {
		psf := tensor.Ones(1 << 16)
		adjoint = tensor.Adjoint(func(x T) T { return x.Mul(psf.CumSum(0).To(tensor.Float32)) }, psf)
		return nil
	})
	if kept := gpumem.Allocated() - before; kept == 0 || kept > mib/2 {
		t.Errorf("it keeps %d bytes", kept)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			tensor.Scope(func() T { assertValues(t, adjoint(tensor.Ones(1<<16)).Max(), tensor.Float32, 1<<16); return nil })
		})
	}
	group.Wait()
	adjoint = nil
	gpumem.EmptyCache()
	if after := gpumem.Allocated(); after != before {
		t.Errorf("allocated went from %d to %d", before, after)
	}
}

func TestGradientsPassThroughAnAdjoint(t *testing.T) {
	blur := func(psf T) unary { return func(x T) T { return x.FFT().Mul(psf.FFT()).IFFT() } }
	outside := tensor.Adjoint(blur(tensor.Arange(5)), tensor.Complex128.Zeros(5))
	assertGradients(t, ofOne(func(y T) T { return outside(y.Square()) }), wave(true, 5))
	assertGradients(t, ofTwo(func(psf, y T) T { return tensor.Adjoint(blur(psf), y)(y) }), wave(true, 3), other(true, 3))
}

func TestAnAdjointInAnEstimate(t *testing.T) {
	weights := tensor.Arange(512.0)
	f := func(x T) T { return x.Mul(weights).Sum(1) }
	made := tensor.Adjoint(f, tensor.Zeros(512, 512))
	flush(t)
	before := gpumem.Allocated()
	for _, work := range []func() T{
		func() T { return made(tensor.Ones(512)) },
		func() T { return tensor.Adjoint(f, tensor.Zeros(512, 512))(tensor.Ones(512)) },
	} {
		if estimate := tensor.Estimate(work); (estimate.Peak-before+mib/2)/mib != 1 || strings.Contains(fmt.Sprint(estimate.Notes), "NaN") {
			t.Errorf("%+v, on top of %d", estimate, before)
		}
	}
	assertValues(t, made(tensor.Ones(512)).Max(), tensor.Float32, 511)
}

func TestMisusedAdjoints(t *testing.T) {
	x := tensor.Zeros(2, 3)
	adjoint := tensor.Adjoint(func(x T) T { return x.Sum(0) }, x.To(tensor.Uint8))
	assertValues(t, adjoint(tensor.Arange(3)).Sum(1), tensor.Float32, 3, 3)
	assertMisuses(t, map[string]func(){
		"which is Float32[3], and got Float32[2 3]": func() { adjoint(x) },
		"which is Float32[3], and got Complex64[3]": func() { adjoint(tensor.Complex64.Zeros(3)) },
		"one is a host copy":                        func() { adjoint(tensor.Zeros(3).CPU()) },
		"the function is nil":                       func() { tensor.Adjoint(nil, x) },
		"the function gave nil":                     func() { tensor.Adjoint(func(T) T { return nil }, x) },
		"the function gave Bool[2 3]":               func() { tensor.Adjoint(T.IsNaN, x) },
	})
}

func assertMisuses(t *testing.T, misuses map[string]func()) {
	t.Helper()
	for want, f := range misuses {
		if err := panicOf(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
